"""Each device's captures, and what is amiss with them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rffbench.bench.inspection.shortcuts import carrier_offset, shortcuts
from rffbench.datasets.dataset import DataError, Dataset
from rffbench.datasets.split import SplitRule, deal
from rffbench.datasets.types import NO_DEVICE, Indices, Samples
from rffbench.datasets.windows import evenly
from rffbench.reports.inspection import DEVICE_SCHEMA, SHORTCUT_SCHEMA, Inspection

_CAPTURES, _WINDOWS = 200, 8  # that are looked at: of a device, and of a capture
_CLIPPED, _IMBALANCED = 0.01, 3
_MOST_NAMED = 5


def inspect_dataset(name: str, dataset: Dataset, rule: SplitRule) -> Inspection:
    facts = _capture_facts(dataset)
    devices = [
        _device(device, facts.filter(owner=number))
        for number, device in [*enumerate(dataset.devices), (NO_DEVICE, None)]
        if number in facts["owner"]
    ]
    warnings = []
    try:
        sides = deal(dataset, rule, seed=0)
        for side in ("train", "validation", "test"):
            for device, captures in zip(devices, getattr(sides, side), strict=False):
                device[side] = len(captures)
    except DataError as error:
        warnings.append(f"It cannot be split: {error}.")
    table = pl.DataFrame(devices, schema=DEVICE_SCHEMA)

    captures = np.concatenate(looked_at(dataset))
    cues = {"received power": "power_db", "length": "samples", "sample rate": "sample_rate"}
    measured = {cue: facts[key].to_numpy()[captures] for cue, key in cues.items() if key in facts}
    if dataset.signal.kind == "waveform":
        measured["carrier offset"] = np.array(
            list(map(carrier_offset, some_windows(dataset, captures)))
        )
    found = pl.DataFrame(list(shortcuts(dataset, captures, measured)), schema=SHORTCUT_SCHEMA)
    split = f"by {rule.by}" if rule.by else "by capture, 3:1:1"
    window = " × ".join(map(str, dataset.signal.shape))
    notes = [f"Window: {window} samples. The split is {split}, for seed 0.", *dataset.notes]
    return Inspection(
        name, table, found, [*warnings, *_warnings(dataset, table, found, rule)], notes
    )


def looked_at(dataset: Dataset) -> list[Indices]:
    """For each device, an even sample of its captures that have a window."""
    heard = True if dataset.window_counts is None else dataset.window_counts > 0
    owned = (np.flatnonzero((dataset.owners == n) & heard) for n in range(len(dataset.devices)))
    return [evenly(captures, _CAPTURES) for captures in owned]


def some_windows(dataset: Dataset, captures: Indices) -> list[Samples]:
    return [each[evenly(np.arange(len(each)), _WINDOWS)] for each in dataset.windows(captures, 0)]


def _capture_facts(dataset: Dataset) -> pl.DataFrame:
    facts: dict[str, NDArray[Any]] = {"owner": dataset.owners}
    facts |= {} if dataset.window_counts is None else {"windows": dataset.window_counts}
    if dataset.inventory:
        known = vars(dataset.inventory.captures).items()
        facts |= {name: values for name, values in known if values.dtype != object}
    return pl.DataFrame(facts, nan_to_null=True)


def _device(name: str | None, captures: pl.DataFrame) -> dict[str, Any]:
    described = {"device": name, "captures": len(captures)}
    if "samples" not in captures:
        return described
    heard, samples = pl.col("windows") > 0, pl.col("samples")
    return described | captures.select(
        pl.col("transmissions", "windows").sum(),
        pl.col("power_db").filter(heard).median(),
        pl.col("clipped").filter(heard).mean() * 100,
        (pl.col("silence") * samples).sum() / samples.sum() * 100,
        no_burst=(~heard).sum(),
        shortest=samples.min(),
        longest=samples.max(),
        sample_rates=pl.col("sample_rate").drop_nulls().unique().sort().implode(),
    ).row(0, named=True)


def _warnings(
    dataset: Dataset, table: pl.DataFrame, found: pl.DataFrame, rule: SplitRule
) -> Iterator[str]:
    devices = table.drop_nulls("device")
    if names := devices.filter(pl.col("clipped") > 100 * _CLIPPED)["device"].to_list():
        yield (
            f"Over {_CLIPPED:.0%} of the samples are clipped for {_some(names)}. Clipping follows "
            "distance and gain, and a model can learn it: lower the receiver's gain."
        )
    if names := devices.filter(pl.col("no_burst") > 0)["device"].to_list():
        yield f"Captures of {_some(names)} hold no burst: check them, or dataset.threshold_db."
    fewest, *_, most = devices.sort("captures").to_dicts()
    if most["captures"] > _IMBALANCED * fewest["captures"]:
        yield (
            f"The devices are imbalanced: {most['device']} has {most['captures']:,} captures, "
            f"and {fewest['device']} has {fewest['captures']:,}."
        )
    if dataset.inventory and (copies := dataset.inventory.duplicates):
        yield f"Duplicates, left out: {_some([f'{copy} copies {of}' for copy, of in copies])}."
    if dataset.inventory and (ignored := dataset.inventory.ignored):
        yield f"No captures, so ignored: {_some(list(ignored))}."
    for cue in found.filter("predicts")["cue"]:
        yield f"{cue[0].upper()}{cue[1:]} alone predicts the device. {_advice(cue, rule)}"


def _advice(cue: str, rule: SplitRule) -> str:
    if cue == "carrier offset":
        return "It moves with temperature and tuning: see how `bench fit` fares under drift."
    if cue == "received power":
        return "Windows are scaled to one power, but their SNR still tells: vary the distance."
    if (column := cue.removeprefix("column ")) not in (cue, rule.by):
        return f"A model can learn that in place of the hardware: try --split-by {column}."
    return "The devices may have been recorded under different conditions."


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
