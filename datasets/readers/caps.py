"""Keep an even sample of the windows, where there are too many."""

from bisect import bisect_right
from collections import defaultdict

import numpy as np

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.captures import Capture
from rffbench.datasets.types import Indices
from rffbench.datasets.windows import evenly


def capped(captures: list[Capture], each: int, total: int) -> list[Capture]:
    """The total is shared between labelled and unlabelled, then devices, then their captures.

    Where that leaves under one window a capture, whole captures are left out.
    """
    sizes = np.array([len(capture) for capture in captures])
    allowed = np.minimum(sizes, each)
    numbers: dict[str | None, list[int]] = defaultdict(list)
    for number in np.flatnonzero(sizes).tolist():
        numbers[captures[number].device].append(number)
    unlabeled = numbers.pop(None, [])
    if total < 4 * len(numbers):
        raise DataError(
            f"dataset.total_windows={total} is too few for {len(numbers):,} devices; "
            f"the least is {4 * len(numbers):,}"
        )
    wanted = np.array([allowed[own].sum() for own in numbers.values()])
    with_label, without = _shares(np.array([wanted.sum(), allowed[unlabeled].sum()]), total)
    shares = [*_shares(wanted, with_label), without]
    for own, share in zip([*numbers.values(), unlabeled], shares, strict=True):
        if share >= len(own):
            allowed[own] = _shares(allowed[own], share)
        else:
            allowed[own] = 0
            allowed[evenly(np.array(own), share)] = 1
    return [
        capture if most == size else capture.keeping(evenly(np.arange(size), most))
        for capture, size, most in zip(captures, sizes.tolist(), allowed.tolist(), strict=True)
        if most or not size
    ]


def _shares(wanted: Indices, total: int) -> Indices:
    """Each gets what it wants, up to the highest level that the total allows."""
    levels = range(wanted.max(initial=0) + 1)
    level = bisect_right(levels, total, key=lambda level: int(wanted.clip(max=level).sum())) - 1
    return np.minimum(wanted, level)
