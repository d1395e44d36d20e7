"""A table of plain text, which `formats` writes in any style."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    bold: set[tuple[int, int]] = field(default_factory=set)  # row, column
    notes: list[str] = field(default_factory=list)
    numeric: bool = True  # all columns but the first


def published_note(source: str | None) -> str:
    return f"Published figures were not measured here. They are from {source or 'elsewhere'}."
