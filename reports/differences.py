"""Each line's paired difference from one of them."""

import polars as pl

from rffbench.reports.accuracy import figure, title
from rffbench.reports.leaderboard import by_table
from rffbench.reports.lines import Cell, count_columns, values
from rffbench.reports.significance import LEVEL, describe_test, holm, paired
from rffbench.reports.table import Table

_SCHEMA = {"against": pl.String, "pairs": pl.Int64} | dict.fromkeys(
    ("difference", "difference_low", "difference_high", "p_value", "p_holm"), pl.Float64
)


def with_differences(frame: pl.DataFrame, against: str) -> pl.DataFrame:
    """`against` names a line, or a method that has only one. ValueError says if it does not."""
    cells = frame.to_dicts()
    columns = [column for table in by_table(cells) for column in count_columns(table).values()]
    found = [(column, base) for column in columns if (base := _baseline(column, against))]
    if not found:
        raise ValueError(f"is in no table; choose from {', '.join(values(cells, 'line'))}")
    for column, base in found:
        others = [cell for cell in column if cell is not base and cell["seeds"]]
        for cell in others:
            each = paired(cell, base)
            cell |= {"against": base["line"], "pairs": each.pairs, "p_value": each.p}
            cell |= {
                "difference": each.mean,
                "difference_low": each.low,
                "difference_high": each.high,
            }
        tested = [cell for cell in others if cell["p_value"] is not None]
        for cell, p in zip(tested, holm([cell["p_value"] for cell in tested]), strict=True):
            cell["p_holm"] = p
    return frame.hstack(pl.DataFrame(cells, schema=_SCHEMA))


def difference_tables(cells: list[Cell]) -> list[Table]:
    """One, if this table's cells were compared."""
    compared = [
        (count, cell)
        for count, column in count_columns(cells).items()
        for cell in sorted(column, key=lambda cell: -(cell["accuracy"] or 0))
        if cell.get("against")
    ]
    if not compared:
        return []
    rows = [[cell["line"], count, *_figures(cell), str(cell["pairs"])] for count, cell in compared]
    bold = {
        (n, 2)
        for n, (_, c) in enumerate(compared)
        if c["p_holm"] is not None and c["p_holm"] < LEVEL
    }
    note = (
        f"Points of accuracy, paired by seed, with {describe_test(cells)}. Holm's correction is "
        "over the methods at one count; the interval is not corrected. "
        f"Bold: Holm's p is under {LEVEL}."
    )
    header = ["method", "counts", "difference", "95% interval", "p", "Holm's p", "seeds"]
    what = f"difference from {compared[0][1]['against']}"
    return [Table(title(cells[0], what), header, rows, bold, [note])]


def _baseline(column: list[Cell], name: str) -> Cell | None:
    named = [cell for cell in column if cell["line"] == name]
    named = named or [cell for cell in column if cell["method"] == name and not cell["outdated"]]
    if len(named) > 1:
        raise ValueError(f"has several lines; name one of {'; '.join(values(named, 'line'))}")
    return named[0] if named else None


def _figures(cell: Cell) -> list[str]:
    return [figure("difference", 1)(cell), _interval(cell), _p(cell["p_value"]), _p(cell["p_holm"])]


def _interval(cell: Cell) -> str:
    if cell["difference_low"] is None:
        return ""
    return "{difference_low:.1f} to {difference_high:.1f}".format(**cell)


def _p(value: float | None) -> str:
    if value is None:
        return ""
    return "< 0.001" if value < 0.001 else f"{value:.3f}"
