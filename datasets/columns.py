"""Look captures up by what is known about them: their device, day, receiver or site."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.dataset import Column, DataError, Dataset
from rffbench.datasets.types import NO_DEVICE, Indices

_MOST_LISTED = 30


def column_name(heading: str) -> str:
    return "_".join(heading.lower().split())


def column(dataset: Dataset, name: str) -> Column:
    if name not in dataset.columns and column_name(name) in dataset.columns:
        name = column_name(name)
    if name == "device":
        return np.array([*dataset.devices, ""], np.str_)[dataset.owners]
    if name not in dataset.columns:
        raise DataError(
            f"the dataset has no column {name!r}, or it varies within a capture (do capture "
            f"numbers start again each day?); it has {_some(['device', *dataset.columns])}"
        )
    return dataset.columns[name]


def matching(dataset: Dataset, name: str, values: Iterable[str]) -> NDArray[np.bool_]:
    """Which captures have one of these values, each of which must occur."""
    texts, wanted = column(dataset, name), list(values)
    occurring = np.unique(texts).tolist()
    for value in wanted:
        if value not in occurring:
            raise DataError(f"no capture has {name}={value}; the values are {_some(occurring)}")
    return np.isin(texts, wanted)


def restrict(dataset: Dataset, where: Iterable[tuple[str, Iterable[str]]]) -> Dataset:
    """Only the captures that meet every condition, and only the devices that then have any."""
    met = [matching(dataset, name, values) for name, values in where]
    if not met:
        return dataset
    kept = np.flatnonzero(np.logical_and.reduce(met))
    owners = dataset.owners[kept]
    remaining = np.setdiff1d(owners, [NO_DEVICE])
    if len(remaining) < 2:
        raise DataError(f"--where leaves {len(remaining)} of the devices, and two are needed")
    counts, inventory = dataset.window_counts, dataset.inventory
    scored, oracle = dataset.scored_windows, dataset.oracle
    return replace(
        dataset,
        devices=tuple(dataset.devices[device] for device in remaining),
        owners=np.where(owners == NO_DEVICE, NO_DEVICE, np.searchsorted(remaining, owners)),
        columns={name: values[kept] for name, values in dataset.columns.items()},
        windows=lambda captures, seed: dataset.windows(kept[captures], seed),
        window_counts=None if counts is None else counts[kept],
        inventory=inventory and replace(inventory, captures=inventory.captures[kept]),
        scored_windows=scored and (lambda captures, seed: scored(kept[captures], seed)),
        oracle=oracle and (lambda captures, seed: _among(remaining, oracle(kept[captures], seed))),
    )


def _among(devices: Indices, probabilities: NDArray[np.float32]) -> NDArray[np.float32]:
    left = probabilities[:, devices] + np.finfo(np.float32).tiny
    return np.asarray(left / left.sum(axis=1, keepdims=True))


def _some(texts: list[str]) -> str:
    return ", ".join(texts[:_MOST_LISTED]) + (", …" if len(texts) > _MOST_LISTED else "")
