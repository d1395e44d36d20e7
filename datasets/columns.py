"""Look captures up by what is known about them: their device, day, receiver or site."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.dataset import Column, DataError, Dataset
from rffbench.datasets.types import NO_DEVICE

_MOST_LISTED = 30


def column(dataset: Dataset, name: str) -> Column:
    if name == "device":
        return np.array([*dataset.devices, ""])[dataset.owners]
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
    return replace(
        dataset,
        devices=tuple(dataset.devices[device] for device in remaining),
        owners=np.where(owners == NO_DEVICE, NO_DEVICE, np.searchsorted(remaining, owners)),
        columns={name: values[kept] for name, values in dataset.columns.items()},
        windows=lambda captures, seed: dataset.windows(kept[captures], seed),
    )


def _some(texts: list[str]) -> str:
    return ", ".join(texts[:_MOST_LISTED]) + (", …" if len(texts) > _MOST_LISTED else "")
