"""From a row for each trial to a row for each cell."""

import polars as pl
from scipy.special import stdtrit

# Cells that agree in these were scored on the same windows after the same effort: one table.
TABLE = {
    "dataset": pl.String,
    "budget": pl.String,
    "score": pl.String,
    "split": pl.String,
    "selection": pl.String,
    "window": pl.String,
    "devices": pl.Int64,
    "scored_captures": pl.Int64,
    "silence": pl.Float64,
    "notes": pl.String,
}
_CELL = {
    "row": pl.String,
    "method": pl.String,
    "backbone": pl.String,
    "labels": pl.Int64,
    "unlabeled": pl.Int64,
    "settings": pl.String,
    "fixed": pl.String,
    "caveats": pl.String,
    "skipped": pl.String,
    "cell": pl.String,
    "published_accuracy": pl.Float64,
    "published_std": pl.Float64,
    "published_max": pl.Float64,
    "published_source": pl.String,
}
_AVERAGED = (
    "capture_accuracy",
    "windows",
    "forward_windows",
    "seconds",
    "accepted",
    "pseudo_label_accuracy",
)
TRIAL_SCHEMA = pl.Schema(
    TABLE
    | _CELL
    | {"seed": pl.Int64, "run_id": pl.String, "outcome": pl.String, "cause": pl.String}
    | dict.fromkeys(("accuracy", "engaged", *_AVERAGED), pl.Float64)
)
_FIRST = ("dataset", "method", "backbone", "labels", "unlabeled", "budget", "accuracy", "ci95")


def leaderboard(trials: pl.DataFrame) -> pl.DataFrame:
    """A diverged trial is in the mean, at chance. A crashed one keeps its cell from a rank."""
    accuracy, outcome = pl.col("accuracy"), pl.col("outcome")
    scored = accuracy.is_not_null()
    cells = trials.group_by(*TABLE, *_CELL, maintain_order=True).agg(
        accuracy.mean(),
        pl.col(*_AVERAGED).mean(),
        std=accuracy.std(ddof=1),
        max=accuracy.max(),
        seeds=scored.sum().cast(pl.Int64),
        seed_ids=pl.col("seed").filter(scored),
        per_seed=accuracy.filter(scored),
        run_ids=pl.col("run_id").filter(scored),
        diverged=(outcome == "diverged").sum().cast(pl.Int64),
        crashed=(outcome == "crashed").sum().cast(pl.Int64),
        unengaged=(pl.col("engaged") == 0).sum().cast(pl.Int64),
        cause=pl.col("cause").drop_nulls().first(),
    )
    student_t = pl.Series(stdtrit(cells["seeds"].to_numpy() - 1, 0.975)).fill_nan(None)
    ranked = pl.when(pl.col("crashed") == 0).then(accuracy)
    return cells.with_columns(
        pl.col("windows", "forward_windows").round().cast(pl.Int64),
        ci95=student_t * pl.col("std") / pl.col("seeds").sqrt(),
        failed=pl.col("diverged") + pl.col("crashed"),
        rank=ranked.rank("min", descending=True).over(*TABLE, "labels", "unlabeled").cast(pl.Int64),
    ).select(*_FIRST, pl.exclude(*_FIRST))
