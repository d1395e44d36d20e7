"""The table of `bench speed`."""

import polars as pl

from rffbench.reports.leaderboard import half_interval
from rffbench.reports.lines import Cell
from rffbench.reports.table import Table

_ABOUT = ("budget", "workers", "precision", "hardware", "torch", "parameters", "peak_flops")
_SIDES = ("accuracy", "textbook_accuracy")
_IDLE = 0.1


def speeds(seeds: pl.DataFrame) -> pl.DataFrame:
    """From a row for each seed, one for each method and window length."""
    ours, textbook = pl.col("windows_a_second"), pl.col("textbook_windows_a_second")
    ratio = ours / textbook
    # A backward pass is two forward ones.
    achieved = pl.col("flops") * (3 * ours + pl.col("forward_windows_a_second"))
    cells = seeds.group_by("method", "length", maintain_order=True).agg(
        ours.median(),
        textbook.median(),
        ratio.median().alias("ratio"),
        ratio.min().alias("least_ratio"),
        ratio.max().alias("most_ratio"),
        (achieved / pl.col("peak_flops")).median().alias("share_of_peak"),
        pl.len().alias("seeds"),
        *_SIDES,
        pl.col("load").first(),
        pl.col(_ABOUT).first(),
    )
    intervals = [half_interval(cells[side]).alias(f"{side}_ci95") for side in _SIDES]
    return cells.with_columns(*intervals, pl.col(_SIDES).list.mean())


def speed_table(cells: pl.DataFrame) -> Table:
    header = ["method", "samples", "windows/s", "textbook", "ratio", "accuracy", "textbook", "peak"]
    title = "Training speed on {hardware}, in {precision}, {workers} at a time"
    notes = [
        "resnet1d ({parameters:,} parameters) on pa-awgn 10 + 100, for {budget:,} windows, with "
        "torch {torch}. Seeds: {seeds}, which the textbook loop trains one by one, in float32.",
        "Ratio: the median over the seeds, and its range. Accuracy: on test, ± a 95% interval.",
        "Peak: our share of the {teraflops:,.2f} TFLOP/s that a large matrix product reaches here.",
    ]
    if (load := max(cells["load"])) > _IDLE:
        notes.append(
            f"Other programs used {load:.0%} of the CPUs. That slows the textbook loop most, so "
            "the ratio may be too high: measure on an idle machine."
        )
    first = cells.row(0, named=True) | {"teraflops": cells["peak_flops"][0] / 1e12}
    rows = list(map(_row, cells.to_dicts()))
    return Table(title.format(**first), header, rows, notes=[n.format(**first) for n in notes])


def _row(cell: Cell) -> list[str]:
    texts = (
        "{method}",
        "{length:,}",
        "{windows_a_second:,.0f}",
        "{textbook_windows_a_second:,.0f}",
        "{ratio:.1f} ({least_ratio:.1f} to {most_ratio:.1f})",
        *(f"{{{side}:.1f}}" + (cell["seeds"] > 1) * f" ± {{{side}_ci95:.1f}}" for side in _SIDES),
        "{share_of_peak:.1%}",
    )
    return [text.format(**cell) for text in texts]
