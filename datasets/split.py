"""Deal each device's captures to train, validation and test, then hide labels."""

from dataclasses import dataclass

import numpy as np

from rffbench.datasets.dataset import DataError, Dataset
from rffbench.datasets.types import NO_DEVICE, Indices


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


def deal(dataset: Dataset, seed: int) -> Sides:
    """Split each device's captures 3:1:1. Train and test get at least one."""
    rng = np.random.default_rng([seed, *b"split"])
    train, validation, test = [], [], []
    for device, name in enumerate(dataset.devices):
        captures = rng.permutation(np.flatnonzero(dataset.owners == device))
        if len(captures) < 2:
            raise DataError(
                f"device {name!r} has {len(captures)} distinct capture; "
                "it needs 2, one to train on and one to test"
            )
        tested = max(1, round(len(captures) / 5))
        held_out = tested + len(captures) // 5
        test.append(captures[:tested])
        validation.append(captures[tested:held_out])
        train.append(captures[held_out:])
    ownerless = rng.permutation(np.flatnonzero(dataset.owners == NO_DEVICE))
    return Sides(train, validation, test, ownerless)


def select(
    dataset: Dataset, sides: Sides, labels: int | None, unlabeled: int | None, scored: int | None
) -> Split:
    """Take so many captures a device from each side, where None is all of them.

    Labels come from the front of the training side and unlabelled captures from its back, so a
    larger count extends a smaller one and leaves the other set alone.
    """
    fewest, name = min(zip(map(len, sides.train), dataset.devices, strict=True))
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
