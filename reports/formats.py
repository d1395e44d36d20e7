"""Write tables for people, and records for programs."""

import csv
import json
from collections.abc import Callable, Iterable
from typing import Any, Literal, TextIO

import polars as pl
import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from rffbench.reports import text
from rffbench.reports.accuracy import accuracy_tables
from rffbench.reports.sizes import SIZE_SCHEMA, size_table
from rffbench.reports.table import Table

Format = Literal["table", "json", "csv", "markdown", "latex"]
Record = dict[str, Any]


def write_results(results: pl.DataFrame, style: Format, file: TextIO) -> None:
    """A leaderboard, or network sizes."""
    records = results.to_dicts()
    if results.schema == SIZE_SCHEMA:
        _write(records, [size_table(results)], style, file)
        return
    for record in records:
        record |= {key: json.loads(record[key]) for key in ("settings", "fixed")}
        record |= {key: "all" for key in ("labels", "unlabeled") if record[key] is None}
    _write(records, accuracy_tables(results), style, file)


def write_components(components: pl.DataFrame, style: Format, file: TextIO) -> None:
    records = components.to_dicts()
    tables = [
        Table(
            "{kind} {name}: {summary}".format(**record),
            ["setting", "default", "meaning"],
            [[each["key"], each["default"], each["help"]] for each in record["settings"]],
            numeric=False,
        )
        for record in records
    ]
    _write(records, tables, style, file)


def _write(records: list[Record], tables: Iterable[Table], style: Format, file: TextIO) -> None:
    if style == "json":
        print(json.dumps(records, indent=2), file=file)
    elif style == "csv":
        writer = csv.DictWriter(file, records[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows({key: _flat(value) for key, value in r.items()} for r in records)
    else:
        write = {"table": _terminal, "markdown": _markdown, "latex": _latex}[style]
        for number, table in enumerate(tables):
            file.write("\n" if number else "")
            write(table, file)


def _flat(value: object) -> object:
    if isinstance(value, list | dict):
        return json.dumps(value)
    return text.spreadsheet(value) if isinstance(value, str) else value


def _terminal(table: Table, file: TextIO) -> None:
    # Into a file or a pipe there is no edge to wrap at.
    console = Console(file=file, width=None if file.isatty() else 10_000)
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, heading in enumerate(table.header):
        right = table.numeric and column > 0
        grid.add_column(Text(heading), justify="right" if right else "left", overflow="fold")
    for row, texts in enumerate(table.rows):
        styles = ["bold" if (row, column) in table.bold else "" for column in range(len(texts))]
        grid.add_row(*map(Text, map(text.printable, texts), styles))
    console.print(Text(text.printable(table.title), "bold"))
    if table.rows:
        console.print(grid)
    for note in table.notes:
        console.print(Text(text.printable(note), "dim"))


def _markdown(table: Table, file: TextIO) -> None:
    header, *rows = _escaped(table, text.markdown, "**{}**")
    rule = ["---"] + ["---:" if table.numeric else "---"] * (len(header) - 1)
    lines = [f"**{text.markdown(table.title)}**", ""]
    lines += [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    for note in table.notes:
        lines += ["", text.markdown(note)]
    print(*lines, sep="\n", file=file)


def _latex(table: Table, file: TextIO) -> None:
    header, *rows = (" & ".join(r) + r" \\" for r in _escaped(table, text.latex, r"\textbf{{{}}}"))
    columns = "l" + ("r" if table.numeric else "l") * (len(table.header) - 1)
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{text.latex(table.title)}}}"]
    lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows]
    lines += [r"\bottomrule", r"\end{tabular}", r"\par\smallskip\footnotesize\raggedright"]
    lines += [text.latex(note) + r"\par" for note in table.notes]
    print(*lines, r"\end{table}", sep="\n", file=file)


def _escaped(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """The header and the rows, ready to join."""
    rows = [list(map(escape, texts)) for texts in table.rows]
    for row, column in table.bold:
        rows[row][column] = bold.format(rows[row][column])
    return [list(map(escape, table.header)), *rows]
