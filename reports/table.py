"""A table of plain text, which `formats` writes in any style."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

_GAP = 3  # characters between columns


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    bold: set[tuple[int, int]] = field(default_factory=set)  # row, column
    notes: list[str] = field(default_factory=list)
    numeric: bool = True  # all columns but the first
    groups: list[str] = field(default_factory=list)  # of each column but the first: kept together

    def parts(self, width: int) -> Iterator["Table"]:
        """Cut between groups to fit so many characters. Each part repeats the first column."""
        widths = [
            _GAP + max(map(len, texts)) for texts in zip(self.header, *self.rows, strict=True)
        ]
        taken = [0]
        for _, group in groupby(enumerate(self.groups, start=1), key=lambda pair: pair[1]):
            columns = [column for column, _ in group]
            if len(taken) > 1 and sum(widths[column] for column in taken + columns) > width:
                yield self._only(taken)
                taken = [0]
            taken += columns
        yield self._only(taken) if self.groups else self

    def _only(self, columns: list[int]) -> "Table":
        header, *rows = (
            [texts[column] for column in columns] for texts in (self.header, *self.rows)
        )
        bold = {(row, columns.index(column)) for row, column in self.bold if column in columns}
        return replace(self, header=header, rows=rows, bold=bold, groups=[])


def published_note(source: str | None) -> str:
    return f"Published figures were not measured here. They are from {source or 'elsewhere'}."
