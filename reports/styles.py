"""Write a table for a terminal, in Markdown, or in LaTeX."""

from collections.abc import Callable, Iterator
from typing import TextIO

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from rffbench.reports import text
from rffbench.reports.table import Table

_LATEX_WIDTH = 92  # characters of \footnotesize across an article's text


def _terminal(table: Table, file: TextIO) -> None:
    # Into a file or a pipe there is no edge to wrap at.
    console = Console(file=file, width=None if file.isatty() else 10_000)
    console.print(Text(text.printable(table.title), "bold"))
    for number, part in enumerate(table.parts(console.width) if table.rows else ()):
        console.line(1 if number else 0)
        console.print(_grid(part))
    for note in table.notes:  # options to paste must stay on one line
        console.print(Text(text.printable(note), "dim"), soft_wrap="--set" in note)


def _grid(table: Table) -> rich.table.Table:
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, heading in enumerate(map(text.printable, table.header)):
        right = table.numeric and column > 0
        grid.add_column(Text(heading), justify="right" if right else "left", overflow="fold")
    for row, texts in enumerate(table.rows):
        styles = ["bold" if (row, column) in table.bold else "" for column in range(len(texts))]
        grid.add_row(*map(Text, map(text.printable, texts), styles))
    return grid


def _markdown(table: Table, file: TextIO) -> None:
    header, *rows = _escaped(table, text.markdown, "**{}**")
    rule = ["---"] + ["---:" if table.numeric else "---"] * (len(header) - 1)
    lines = [f"**{text.markdown(table.title)}**", ""]
    lines += [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    for note in table.notes:
        lines += ["", text.markdown(note)]
    print(*lines, sep="\n", file=file)


def _latex(table: Table, file: TextIO) -> None:
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{text.latex(table.title)}}}"]
    lines += [r"\footnotesize\setlength{\tabcolsep}{4pt}"]
    lines += [line for part in table.parts(_LATEX_WIDTH) for line in _tabular(part)]
    lines += [r"\raggedright", *(text.latex(note) + r"\par" for note in table.notes)]
    print(*lines, r"\end{table}", sep="\n", file=file)


def _tabular(table: Table) -> Iterator[str]:
    header, *rows = (" & ".join(r) + r" \\" for r in _escaped(table, text.latex, r"\textbf{{{}}}"))
    columns = "l" + ("r" if table.numeric else "l") * (len(table.header) - 1)
    yield from (rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows)
    yield from (r"\bottomrule", r"\end{tabular}", r"\par\smallskip")


def _escaped(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """The header and the rows, ready to join."""
    rows = [list(map(escape, texts)) for texts in table.rows]
    for row, column in table.bold:
        rows[row][column] = bold.format(rows[row][column])
    return [list(map(escape, table.header)), *rows]


STYLES = {"table": _terminal, "markdown": _markdown, "latex": _latex}
