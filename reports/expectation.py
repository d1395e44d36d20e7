"""The accuracy to expect of a model, from captures that were held out."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from scipy import stats

from rffbench.reports.table import Table

_ABOUT = ("method", "folds", "split_by", "calibration", "notes")
_TEXTS = (
    "{condition}",
    "{right:,} of {captures:,}",
    "{accuracy:.1f}",
    "{low:.1f} to {high:.1f}",
    "{accepted:.1f}",
)
_MOST_NAMED = 10


def expectation(model: Mapping[str, Any]) -> pl.DataFrame:
    """From a model's description: a row for each condition. Percentages are means over devices."""
    about = {key: model["training"][key] for key in _ABOUT}
    return pl.DataFrame([_condition(each, model["devices"]) | about for each in model["expected"]])


def _condition(counts: Mapping[str, Any], names: list[str]) -> dict[str, Any]:
    devices = pl.DataFrame(
        {"device": names} | {k: counts[k] for k in ("captures", "right", "accepted")}
    )
    devices = devices.filter(pl.col("captures") > 0)
    accuracy, accepted = devices.select(
        (pl.col("right", "accepted") / pl.col("captures")).mean()
    ).row(0)
    # So many captures, spread evenly over the devices, would give that mean as surely.
    even = round(len(devices) ** 2 / (1 / devices["captures"]).sum())
    interval = stats.binomtest(round(accuracy * even), even).proportion_ci()
    return {
        "condition": counts["condition"],
        "right": round(sum(counts["right"])),
        "captures": round(sum(counts["captures"])),
        "accuracy": 100 * accuracy,
        "low": 100 * float(interval.low),
        "high": 100 * float(interval.high),
        "accepted": 100 * accepted,
        "per_device": devices.to_dicts(),
    }


def expectation_table(expected: pl.DataFrame) -> Table:
    conditions = expected.to_dicts()
    first, rows = conditions[0], [[text.format(**each) for text in _TEXTS] for each in conditions]
    unit = f"whole values of {first['split_by']}" if first["split_by"] else "whole captures"
    folds = first["folds"]
    others = "another training, which" if folds == 1 else f"{folds} other trainings, which each"
    notes = [
        f"From {others} held {unit} out; the model itself trained on all. Percentages are of "
        "transmissions, averaged over devices. The interval is binomial, and knows nothing of "
        "other days or receivers.",
        "Accepted: named right, and not taken for a stranger. That threshold was set on "
        f"{first['calibration']:,} of these transmissions, to reject about 5% as recorded.",
    ]
    missed = [each for each in first["per_device"] if each["right"] < each["captures"]]
    missed.sort(key=lambda each: each["right"] / each["captures"])
    if counts := ["{device} ({right:.3g} of {captures:g})".format(**each) for each in missed]:
        notes.append(f"Named right least often, as recorded: {', '.join(counts[:_MOST_NAMED])}.")
    header = ["held-out captures", "named right", "accuracy (%)", "95% interval", "accepted (%)"]
    title = f"What to expect of this model, by {first['method']}"
    return Table(title, header, rows, notes=[*notes, *filter(None, [first["notes"]])])
