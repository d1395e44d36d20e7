"""Choose the figures that one table's cells support."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rffbench.reports.figures.accuracy import against_counts, against_setting, against_time
from rffbench.reports.figures.canvas import Plot
from rffbench.reports.figures.confusion import confusion_plot
from rffbench.reports.figures.learning import learning_plot
from rffbench.reports.figures.sweeps import Sweep, sweep_plots
from rffbench.reports.lines import Cell, count_columns, counts_text, lines_of

_MOST_LINES, _MOST_MATRICES = 16, 6


class Details(Protocol):
    """What a leaderboard leaves out of a cell. It is fetched only for those that are drawn."""

    def confusion(self, cell: Cell) -> NDArray[np.int64] | None: ...

    def curves(self, cell: Cell) -> pl.DataFrame: ...

    def sweep(self, cell: Cell) -> Sweep: ...


def plots_of(table: list[Cell], details: Details) -> Iterator[Plot]:
    """Of its first lines. A figure of one count takes that with the most lines."""
    lines = lines_of([cell for cell in table if cell["accuracy"] is not None])
    order = list(lines)[:_MOST_LINES]
    cells = [cell for name in order for cell in lines[name].values()]
    if not cells:
        return
    yield from against_counts(cells, order)
    if cells[0]["across"]:
        yield against_setting(cells, order)

    count, column = max(count_columns(cells).items(), key=lambda pair: len(pair[1]))
    if not (column := [cell for cell in column if not cell["ceiling"]]):
        return
    if len(column) > 1:
        yield against_time(count, column, order)
    best = sorted(column, key=lambda cell: -cell["accuracy"])[:_MOST_MATRICES]
    matrices = {cell["line"]: m for cell in best if (m := details.confusion(cell)) is not None}
    if matrices:
        names = next(cell["device_names"] for cell in best if cell["line"] in matrices)
        yield confusion_plot(count, names, matrices)
    if curves := {cell["line"]: points for cell in column if len(points := details.curves(cell))}:
        yield learning_plot(count, curves, order)
    tuned = [cell for cell in table if cell["study"]]
    yield from sweep_plots({f"{c['line']}, {counts_text(c)}": details.sweep(c) for c in tuned})
