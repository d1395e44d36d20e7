"""From a row for each trial to a row for each cell."""

from collections import defaultdict
from statistics import fmean

import polars as pl
from scipy.special import stdtrit

from rffbench.reports.lines import Cell, count_columns, line_names
from rffbench.reports.significance import mark_best

# Cells that agree in these were scored on the same windows after the same effort: one table.
TABLE = {
    "dataset": pl.String,
    "variant": pl.String,  # what tells it from others of that name in a store
    "budget": pl.String,
    "score": pl.String,
    "split": pl.String,
    "selection": pl.String,
    "trials": pl.Int64,
    "window": pl.String,
    "devices": pl.Int64,  # that are known
    "unknown": pl.Int64,
    "scored_captures": pl.Int64,
    "silence": pl.Float64,
    "notes": pl.String,
}
_CELL = {
    **dict.fromkeys(("row", "method", "backbone"), pl.String),
    **dict.fromkeys(("labels", "unlabeled"), pl.Int64),
    **dict.fromkeys(("settings", "changed", "fixed", "caveats", "skipped"), pl.String),
    **dict.fromkeys(("cell", "code", "data", "device"), pl.String),
    **dict.fromkeys(("failures", "ceiling"), pl.Boolean),
    **{"across": pl.String, "at": pl.Float64},  # a setting that goes across, and its value
    **{f"published_{figure}": pl.Float64 for figure in ("accuracy", "error", "std", "max")},
    "published_source": pl.String,
    # Of a sweep.
    **dict.fromkeys(("study", "winner"), pl.String),
    **dict.fromkeys(("candidates", "pruned", "failed_candidates", "crashed_candidates"), pl.Int64),
    "validation_labels": pl.Int64,
    # Of a report.
    "older_trials": pl.Int64,
    "outdated": pl.Boolean,
    "command": pl.String,
}
_AVERAGED = (
    "capture_accuracy",
    "macro_f1",
    "windows",
    "forward_windows",
    "seconds",
    "accepted",
    "pseudo_label_accuracy",
    "auroc",
    "strangers_rejected",
    "known_rejected",
    "overlap",  # test over training captures, where seeds resplit the same ones
)
TRIAL_SCHEMA = pl.Schema(
    TABLE
    | _CELL
    | {"seed": pl.Int64, "run_id": pl.String, "outcome": pl.String, "cause": pl.String}
    | dict.fromkeys(("accuracy", "default_accuracy", "engaged", *_AVERAGED), pl.Float64)
    | {"per_device": pl.List(pl.Float64), "device_names": pl.List(pl.String)}
)
_FIRST = ("dataset", "method", "backbone", "labels", "unlabeled", "budget", "accuracy", "ci95")


def leaderboard(trials: pl.DataFrame) -> pl.DataFrame:
    """A diverged trial is in the mean, at chance. A crashed one keeps its cell from a rank."""
    accuracy, default, outcome = pl.col("accuracy"), pl.col("default_accuracy"), pl.col("outcome")
    scored = accuracy.is_not_null()
    collapsed = (outcome == "diverged") | (accuracy < 2 * 100 / pl.col("devices"))
    cells = trials.group_by(*TABLE, *_CELL, maintain_order=True).agg(
        accuracy.mean(),
        default.mean(),
        pl.col(*_AVERAGED).mean(),
        pl.col("per_device").drop_nulls(),
        pl.col("device_names", "cause").drop_nulls().first(),
        std=accuracy.std(ddof=1),
        max=accuracy.max(),
        seeds=scored.sum().cast(pl.Int64),
        seed_ids=pl.col("seed").filter(scored),
        per_seed=accuracy.filter(scored),
        default_per_seed=default.drop_nulls(),
        run_ids=pl.col("run_id").filter(scored),
        diverged=(outcome == "diverged").sum().cast(pl.Int64),
        crashed=(outcome == "crashed").sum().cast(pl.Int64),
        declined=(outcome == "skipped").sum().cast(pl.Int64),
        collapsed=collapsed.sum().cast(pl.Int64),
        unengaged=(pl.col("engaged") == 0).sum().cast(pl.Int64),
    )
    current = ~pl.any_horizontal("outdated", "ceiling").fill_null(False)
    ranked = pl.when((pl.col("crashed") + pl.col("declined") == 0) & current).then(accuracy)
    per_device = list(map(_mean_of_each, cells["per_device"].to_list()))
    cells = cells.with_columns(
        pl.col("windows", "forward_windows").round().cast(pl.Int64),
        per_device=pl.Series(per_device, dtype=pl.List(pl.Float64)),
        ci95=half_interval(cells["per_seed"]),
        default_ci95=half_interval(cells["default_per_seed"]),
        skipped=pl.when((pl.col("declined") > 0) & (pl.col("seeds") == 0))
        .then("cause")
        .otherwise("skipped"),
        failed=pl.col("diverged") + pl.col("crashed"),
        rank=ranked.rank("min", descending=True)
        .over(*TABLE, "labels", "unlabeled", "at")
        .cast(pl.Int64),
    )
    return _compared(cells).select(*_FIRST, pl.exclude(*_FIRST))


def by_table(cells: list[Cell]) -> list[list[Cell]]:
    tables = defaultdict(list)
    for cell in cells:
        tables[tuple(cell[key] for key in TABLE)].append(cell)
    return list(tables.values())


def _mean_of_each(trials: list[list[float | None]]) -> list[float | None] | None:
    """Of each device, over the trials that knew it."""
    known = ([each for each in device if each is not None] for device in zip(*trials, strict=True))
    return [fmean(accuracies) if accuracies else None for accuracies in known] or None


def half_interval(per_seed: pl.Series) -> pl.Series:
    seeds = per_seed.list.len().cast(pl.Int64)
    student_t = pl.Series(stdtrit(seeds.to_numpy() - 1, 0.975)).fill_nan(None)
    return student_t * per_seed.list.std(ddof=1) / seeds.sqrt()


def _compared(frame: pl.DataFrame) -> pl.DataFrame:
    """With what depends on the other cells of a table."""
    cells = frame.to_dicts()
    for table in by_table(cells):
        for cell, name in zip(table, line_names(table), strict=True):
            cell["line"] = name
        for column in count_columns(table).values():
            mark_best(column)
    added = {"line": pl.String, "best": pl.Boolean, "p_best": pl.Float64}
    return frame.hstack(pl.DataFrame(cells, schema=added))
