"""Choose whole days, receivers or sites to hold out, so that every device is on both sides.

A group is one value of a column. `counts[device, group]` is how many captures they share.
"""

from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.types import Indices

Chosen = NDArray[np.bool_]

_HELD_OUT = 0.2
_LEAST_TRAINING = 0.35  # of a device's captures: validation takes none that would leave less


def choose_test(counts: Indices, rng: np.random.Generator) -> Chosen | None:
    """About a fifth of each device's captures, or None if no choice at all leaves each some."""
    chosen = _fifth(counts, np.ones(counts.shape[1], bool), 1e-9, rng)
    return chosen if (counts @ chosen).all() else _nearest_valid(counts, chosen)


def choose_validation(counts: Indices, test: Chosen, rng: np.random.Generator) -> Chosen:
    return _fifth(counts, ~test, _LEAST_TRAINING, rng)


def obstructing_device(counts: Indices) -> int:
    """Where `choose_test` finds nothing: the first device that cannot join those before it."""
    spread = np.count_nonzero(counts, axis=1)
    if spread.min() < 2:
        return int(spread.argmin())
    nothing = np.zeros(counts.shape[1], bool)
    return bisect_left(
        range(len(counts)),
        True,
        key=lambda last: _nearest_valid(counts[: last + 1], nothing) is None,
    )


def _fifth(counts: Indices, free: Chosen, least_left: float, rng: np.random.Generator) -> Chosen:
    """In random order, take each free group that adds a device or comes closer to a fifth."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    chosen, taken, left = np.zeros_like(free), np.zeros(len(counts)), shares @ free
    for group in rng.permutation(np.flatnonzero(free & counts.any(axis=0))):
        share, present = shares[:, group], counts[:, group] > 0
        closer = np.sum((taken + share - _HELD_OUT) ** 2) < np.sum((taken - _HELD_OUT) ** 2)
        if (closer or not taken[present].all()) and (left - share)[present].min() >= least_left:
            chosen[group], taken, left = True, taken + share, left - share
    return chosen


def _nearest_valid(counts: Indices, chosen: Chosen) -> Chosen | None:
    """The fewest changes that put every device on both sides. This is set splitting: NP-hard in
    general, but small here, and the solver also proves when there is no answer."""
    from scipy.optimize import Bounds, LinearConstraint, milp  # slow to import, and rarely needed

    present = (counts > 0).astype(float)
    solution = milp(
        np.where(chosen, -1.0, 1.0),
        constraints=LinearConstraint(present, 1, present.sum(axis=1) - 1),
        integrality=np.ones(len(chosen), int),
        bounds=Bounds(0, 1),
    )
    return None if solution.x is None else solution.x > 0.5
