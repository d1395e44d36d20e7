"""Which captures to hold out, to learn what to expect of a model that trains on them all."""

from dataclasses import replace

import numpy as np

from rffbench.datasets.dataset import Dataset
from rffbench.datasets.split import Split, SplitRule, deal
from rffbench.datasets.types import NO_DEVICE, Indices

_FEW, _PARTS = 4, 5  # captures a device: up to the first, each is held out in turn
_MOST_FOLDS, _ENOUGH_CAPTURES = 3, 200  # otherwise


def whole(dataset: Dataset) -> Split:
    """Every capture that has a window is trained on."""
    counts, nothing = dataset.window_counts, np.empty(0, np.int64)
    heard = np.arange(len(dataset.owners)) if counts is None else np.flatnonzero(counts)
    is_labeled = dataset.owners[heard] != NO_DEVICE
    return Split(heard[is_labeled], heard[~is_labeled], nothing, nothing)


def folds(dataset: Dataset, rule: SplitRule, seed: int) -> list[Split]:
    """Each holds its test side out of the whole. No capture is held out twice."""
    everything, held = whole(dataset), np.empty(0, np.int64)
    splits = []
    for test, also in _by_column(dataset, rule, seed) if rule.by else _by_capture(dataset, seed):
        labeled, unlabeled = (
            np.setdiff1d(side, np.union1d(test, also))
            for side in (everything.labeled, everything.unlabeled)
        )
        if len(fresh := np.setdiff1d(test, held)):
            splits.append(replace(everything, labeled=labeled, unlabeled=unlabeled, test=fresh))
            held = np.union1d(held, fresh)
    return splits


def _by_capture(dataset: Dataset, seed: int) -> list[tuple[Indices, Indices]]:
    rng, heard = np.random.default_rng([seed, *b"folds"]), whole(dataset).labeled
    owned = [
        rng.permutation(np.flatnonzero(dataset.owners == n)) for n in range(len(dataset.devices))
    ]
    counts = list(map(len, owned))
    parts = used = min(_FEW, max(counts))
    if min(counts) > _FEW:
        parts, used = _PARTS, min(_MOST_FOLDS, -(-_ENOUGH_CAPTURES * _PARTS // sum(counts)))
    tests = [[_spared(own[part::parts], own, heard) for own in owned] for part in range(used)]
    return [(np.concatenate(test), heard[:0]) for test in tests]


def _spared(test: Indices, own: Indices, heard: Indices) -> Indices:
    """A device must keep a capture with a window to train on."""
    return test if np.isin(np.setdiff1d(own, test), heard).any() else np.setdiff1d(test, heard)


def _by_column(dataset: Dataset, rule: SplitRule, seed: int) -> list[tuple[Indices, Indices]]:
    """With each test side, the unlabelled captures that share its days or sites."""
    assert rule.by
    values = dataset.columns[rule.by]
    tests = [np.concatenate(deal(dataset, rule, seed + n).test) for n in range(_MOST_FOLDS)]
    return [(test, np.flatnonzero(np.isin(values, values[test]))) for test in tests]
