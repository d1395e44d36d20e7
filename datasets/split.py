"""Deal each device's captures to train, validation and test, then hide labels."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from rffbench.datasets import groups
from rffbench.datasets.columns import column, matching
from rffbench.datasets.dataset import DataError, Dataset
from rffbench.datasets.types import NO_DEVICE, Indices

_TRAIN, _VALIDATION, _TEST, _UNUSED = range(4)


@dataclass(frozen=True)
class SplitRule:
    by: str | None = None  # a column, none of whose values may be on two sides
    test_on: tuple[str, ...] = ()  # the values to test on; with none, the seed draws them
    test_seed: int | None = None  # draws the test side; a trial's seed then redraws the rest


@dataclass(frozen=True)
class Sides:
    """The captures of each side: one array a device, in the order that the seed drew."""

    train: list[Indices]
    validation: list[Indices]
    test: list[Indices]
    ownerless: Indices  # nobody knows their device, so they can only be trained on


@dataclass(frozen=True)
class Split:
    """The captures of one trial."""

    labeled: Indices
    unlabeled: Indices
    validation: Indices
    test: Indices


def deal(dataset: Dataset, rule: SplitRule, seed: int) -> Sides:
    """Split each device's captures 3:1:1, or as near as the rule allows.

    Train and test get at least one. A capture with no window can be scored, but not trained on.
    """
    first = seed if rule.test_seed is None else rule.test_seed
    rng = np.random.default_rng([first, *b"split"])
    *owned, ownerless = [
        rng.permutation(np.flatnonzero(dataset.owners == owner))
        for owner in (*range(len(dataset.devices)), NO_DEVICE)
    ]
    counts = dataset.window_counts
    heard = np.ones(len(dataset.owners), bool) if counts is None else counts > 0
    owned = [_ending_with(captures, heard) for captures in owned]
    if rule.test_seed is not None:
        redraw = np.random.default_rng([seed, *b"redraw"])
        for captures in owned:
            redraw.shuffle(captures[0 if rule.by else _tested(captures) :])
        redraw.shuffle(ownerless)
    else:
        redraw = rng
    if rule.by:
        side = _sides_by_column(dataset, rule, rng, redraw)
    else:
        side = _sides_by_capture(dataset, owned)
    side[(side == _TRAIN) & ~heard] = _UNUSED
    train, validation, test = (
        [captures[side[captures] == wanted] for captures in owned]
        for wanted in (_TRAIN, _VALIDATION, _TEST)
    )
    return Sides(train, validation, test, ownerless[side[ownerless] == _TRAIN])


def _ending_with(captures: Indices, wanted: NDArray[np.bool_]) -> Indices:
    """The last is always on the training side."""
    return np.roll(captures, wanted[captures[::-1]].argmax()) if len(captures) else captures


def _tested(captures: Indices) -> int:
    return max(1, round(len(captures) / 5))


def _sides_by_capture(dataset: Dataset, owned: list[Indices]) -> Indices:
    side = np.full(len(dataset.owners), _TRAIN)
    for name, captures in zip(dataset.devices, owned, strict=True):
        if len(captures) < 2:
            raise DataError(
                f"device {name!r} has {len(captures)} distinct capture; "
                "it needs 2, one to train on and one to test"
            )
        tested = _tested(captures)
        side[captures[:tested]] = _TEST
        side[captures[tested : tested + len(captures) // 5]] = _VALIDATION
    return side


def _sides_by_column(
    dataset: Dataset, rule: SplitRule, for_test: Generator, for_validation: Generator
) -> Indices:
    assert rule.by
    values, group = np.unique(column(dataset, rule.by), return_inverse=True)
    if "" in values and rule.by != "device":
        raise DataError(
            f"{np.sum(group == 0):,} captures have no {rule.by}, so they could be from any; "
            f"fill it in, or leave them out with --where {rule.by}=…"
        )
    counts = np.zeros((len(dataset.devices) + 1, len(values)), np.int64)
    np.add.at(counts, (dataset.owners, group), 1)
    counts = counts[:NO_DEVICE]

    if rule.test_on:
        test = np.bincount(group, matching(dataset, rule.by, rule.test_on)) > 0
        for side, held in (("test", counts @ test), ("train", counts @ ~test)):
            if not held.all():
                raise DataError(
                    f"--test-on {rule.by}={','.join(rule.test_on)} leaves device "
                    f"{dataset.devices[held.argmin()]!r} no capture to {side} on"
                )
    elif (found := groups.choose_test(counts, for_test)) is not None:
        test = found
    else:
        device = groups.obstructing_device(counts)
        raise DataError(
            f"--split-by {rule.by}: no split has every device in both train and test, because "
            f"{dataset.devices[device]!r} has only {rule.by}={','.join(values[counts[device] > 0])}"
        )
    validation = groups.choose_validation(counts, test, for_validation)
    return np.asarray(np.select([test, validation], [_TEST, _VALIDATION], _TRAIN)[group])


def select(
    dataset: Dataset, sides: Sides, labels: int | None, unlabeled: int | None, scored: int | None
) -> Split:
    """Take so many captures a device from each side, where None is all of them.

    Labels come from the front of the training side and unlabelled captures from its back, so a
    larger count extends a smaller one and leaves the other set alone.
    """
    fewest, name = min(zip(map(len, sides.train), dataset.devices, strict=True))
    if not fewest:
        raise DataError(f"device {name!r} has no burst in any capture of its training side")
    if labels is not None and labels > fewest:
        raise DataError(
            f"--labels {labels} is too many: device {name!r} has {fewest} on its training side, "
            f"so --labels {fewest} is the most that works"
        )
    labeled = [captures[:labels] for captures in sides.train]
    rest = [side[len(taken) :][::-1] for side, taken in zip(sides.train, labeled, strict=True)]
    return Split(
        labeled=np.concatenate(labeled),
        unlabeled=_unlabeled(dataset, rest, sides.ownerless, unlabeled),
        validation=np.concatenate([captures[:scored] for captures in sides.validation]),
        test=np.concatenate([captures[:scored] for captures in sides.test]),
    )


def _unlabeled(
    dataset: Dataset, rest: list[Indices], ownerless: Indices, count: int | None
) -> Indices:
    """`count` captures a device. Ownerless ones make up for what a device lacks."""
    if count is None:
        return np.concatenate([*rest, ownerless])
    spare = np.array([len(captures) for captures in rest])

    def lacking(wanted: int) -> int:
        return int(np.maximum(wanted - spare, 0).sum())

    if lacking(count) > len(ownerless):
        most = int(spare.min())
        while lacking(most + 1) <= len(ownerless):
            most += 1
        raise DataError(
            f"--unlabeled {count} is too many: device {dataset.devices[spare.argmin()]!r} has "
            f"{spare.min()} left after its labels, so --unlabeled {most} is the most that works"
        )
    return np.concatenate([*(captures[:count] for captures in rest), ownerless[: lacking(count)]])
