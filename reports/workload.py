"""The table of a dry run: the cells, what is finished, and the time that the rest would take."""

from datetime import timedelta

import polars as pl

from rffbench.reports.lines import Cell, counts_text
from rffbench.reports.table import Table

WORKLOAD_SCHEMA = pl.Schema(
    dict.fromkeys(("dataset", "row", "method", "backbone"), pl.String)
    | dict.fromkeys(("labels", "unlabeled"), pl.Int64)
    | dict.fromkeys(("budget", "settings", "cell", "skipped"), pl.String)
    | {"tuned": pl.Boolean}
    | dict.fromkeys(("trials", "finished", "workers"), pl.Int64)
    | {"seconds": pl.Float64}  # a trial
)


def workload_table(workload: pl.DataFrame) -> Table:
    cells = workload.to_dicts()
    rows = [
        [*_names(cell), counts_text(cell), _finished(cell), _duration(_seconds_left(cell))]
        for cell in cells
    ]
    distinct = {cell["cell"]: cell for cell in cells}.values()
    trials, finished = (sum(cell[key] for cell in distinct) for key in ("trials", "finished"))
    notes = [f"{finished:,} of {trials:,} trials are finished."]
    if left := trials - finished:
        workers = min(left, cells[0]["workers"])
        total = _duration(sum(map(_seconds_left, distinct)) / workers)
        notes[0] += (
            f" The rest would train for about {total or 'no time'} here, {workers} at a time."
        )
    if any(cell["tuned"] for cell in cells):
        notes.append("A sweep's count is the most that it can take: pruning lowers it.")
    notes += dict.fromkeys(
        f"{c['method']} is skipped: {c['skipped']}." for c in cells if c["skipped"]
    )
    header = ["method", "backbone", "dataset", "counts", "finished", "left, on one worker"]
    return Table(f"Dry run at budget {cells[0]['budget']}", header, rows, notes=notes)


def _names(cell: Cell) -> list[str]:
    line = ": ".join(filter(None, [cell["row"], cell["method"]]))
    return [line, cell["backbone"] or "", cell["dataset"]]


def _finished(cell: Cell) -> str:
    return "skipped" if cell["skipped"] else "{finished} of {trials}".format(**cell)


def _seconds_left(cell: Cell) -> float:
    return float((cell["trials"] - cell["finished"]) * (cell["seconds"] or 0))


def _duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds))) if seconds else ""
