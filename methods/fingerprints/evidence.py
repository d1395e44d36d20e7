"""The fingerprints that a model learns from, grouped by capture."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rffbench.datasets.types import Indices, Samples, TrainingData
from rffbench.methods.fingerprints.arrays import TINY, Floats, in_chunks, normalised

Extractor = Callable[[Samples], Floats]  # windows of unit power to (n, features)

_MOST_WINDOWS = 10_000  # with labels, and again without
_A_CAPTURE = 8  # windows, or more while all the captures together give under _ENOUGH
_ENOUGH = 1_000
_TUNING_WINDOWS = 192
_LINEAR_RANGE = 2.0  # of scaled features; beyond it they grow as a logarithm


@dataclass(frozen=True)
class Selection:
    """A bounded sample of the training data, as row numbers: one array a capture."""

    data: TrainingData
    labeled: list[Indices]
    unlabeled: list[Indices]

    @classmethod
    def draw(
        cls, data: TrainingData, rng: np.random.Generator, unlabeled: bool = True
    ) -> "Selection":
        labeled = _captures(data.labeled_captures, rng)
        # The devices take turns, so that the bound costs none its only capture.
        targets = data.targets[[rows[0] for rows in labeled]]
        order = np.argsort(turns(targets), kind="stable")
        others = _captures(data.unlabeled_captures, rng) if unlabeled else []
        each = max(_A_CAPTURE, _ENOUGH // (len(labeled) + len(others)))
        labeled = _bounded([labeled[capture] for capture in order], each, data.devices)
        return cls(data, labeled, _bounded(others, each, 0))

    @property
    def targets(self) -> Indices:
        return self.data.targets[[rows[0] for rows in self.labeled]]

    @cached_property
    def windows(self) -> Samples:
        unlabeled = np.concatenate([np.empty(0, np.int64), *self.unlabeled])
        labeled = np.concatenate(self.labeled)
        return np.concatenate([self.data.labeled[labeled], self.data.unlabeled[unlabeled]])

    @property
    def typical(self) -> Samples:
        """A few windows of unit power to tune an extractor on. The labelled captures come first,
        as they hold every device and no stranger."""
        sizes = np.array([len(rows) for rows in self.labeled + self.unlabeled])
        order = np.argsort(turns(np.repeat(np.arange(len(sizes)), sizes)), kind="stable")
        return normalised(self.windows[order[:_TUNING_WINDOWS]])

    def measure(self, extractor: Extractor) -> "tuple[Measurer, Evidence]":
        values = in_chunks(extractor, self.windows)
        centre = np.median(values, axis=0)
        spread = np.abs(values - centre).mean(axis=0) * (np.pi / 2) ** 0.5
        varies = spread > 1e-6 * np.abs(centre) + TINY
        measurer = Measurer(extractor, centre, varies / np.where(varies, spread, 1))
        sizes = np.array([len(rows) for rows in self.labeled + self.unlabeled])
        return measurer, Evidence(measurer.scale(values), sizes, self.targets, self.data.devices)


@dataclass(frozen=True)
class Measurer:
    """An extractor whose features have a like spread, with their outliers drawn in."""

    extractor: Extractor
    centre: Floats
    gain: Floats

    def __call__(self, windows: Samples) -> Floats:
        return self.scale(self.extractor(windows))

    def scale(self, values: Floats) -> Floats:
        scaled = np.nan_to_num(values - self.centre) * self.gain
        return np.asarray(_LINEAR_RANGE * np.arcsinh(scaled / _LINEAR_RANGE))


@dataclass(frozen=True)
class Evidence:
    """Windows of one capture share its channel and noise, so together they count as one."""

    values: Floats  # (windows, features), capture by capture
    sizes: Indices  # the windows of each capture
    targets: Indices  # the devices of the first captures; the rest have no label
    devices: int

    @property
    def labeled(self) -> int:
        return len(self.targets)

    @property
    def unlabeled(self) -> int:
        return len(self.sizes) - len(self.targets)

    @cached_property
    def centres(self) -> Floats:
        return self.pool(self.values)

    @cached_property
    def labeled_means(self) -> Floats:
        members = np.eye(self.devices)[self.targets]
        return np.asarray(members.T @ self.centres[: self.labeled] / members.sum(axis=0)[:, None])

    def pool(self, by_window: Floats) -> Floats:
        """The mean row of each capture."""
        if len(by_window) == len(self.sizes):
            return by_window
        starts = np.cumsum(self.sizes) - self.sizes
        return np.asarray(np.add.reduceat(by_window, starts) / self.sizes[:, None])

    def spread(self, by_capture: Floats) -> Floats:
        """Share each capture's row among its windows."""
        return np.asarray(np.repeat(by_capture / self.sizes[:, None], self.sizes, axis=0))

    def take(self, captures: Indices, targets: Indices) -> "Evidence":
        """These captures, of which the first get these labels."""
        sizes, starts = self.sizes[captures], (np.cumsum(self.sizes) - self.sizes)[captures]
        rows = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
        return Evidence(self.values[rows], sizes, targets, self.devices)

    def at_most(self, count: int) -> "Evidence":
        """The first so many labelled captures, in which the devices take turns, and unlabelled."""
        labeled = np.arange(min(self.labeled, max(count, 2 * self.devices)))
        unlabeled = self.labeled + np.arange(min(count, self.unlabeled))
        return self.take(np.concatenate([labeled, unlabeled]), self.targets[labeled])


def turns(groups: Indices) -> Indices:
    """How many of its group come before each item."""
    order = np.argsort(groups, kind="stable")
    earlier = np.empty_like(order)
    earlier[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return earlier


def _captures(numbers: Indices, rng: np.random.Generator) -> list[Indices]:
    """The rows of each capture, with both in random order."""
    shuffled = rng.permutation(len(numbers))
    rows = shuffled[np.argsort(numbers[shuffled], kind="stable")]
    captures = np.split(rows, np.unique(numbers[rows], return_index=True)[1])[1:]
    return [captures[index] for index in rng.permutation(len(captures))]


def _bounded(captures: list[Indices], each: int, fewest: int) -> list[Indices]:
    cut = [rows[:each] for rows in captures]
    fitting = np.count_nonzero(np.cumsum([len(rows) for rows in cut]) <= _MOST_WINDOWS)
    return cut[: max(int(fitting), fewest)]
