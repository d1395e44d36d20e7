"""Cut recordings into windows. Each recording is treated alone, so nothing here is fitted."""

from collections.abc import Iterable
from statistics import median_low

import numpy as np

from rffbench.datasets.types import Indices, Samples

LONGEST_WINDOW = 1024
SHORTEST_WINDOW = 32


def window_length(lengths: Iterable[int]) -> int:
    """1,024 samples, or the recordings' usual length where that is shorter."""
    return min(LONGEST_WINDOW, median_low(lengths))


def cut(recording: Samples, length: int) -> Samples:
    """`(..., samples)` to `(n, ..., length)`, with no overlap.

    The remainder is dropped. A recording shorter than a window is repeated to fill one.
    """
    if recording.shape[-1] < length:
        return recording.take(np.arange(length), axis=-1, mode="wrap")[None]
    count = recording.shape[-1] // length
    pieces = recording[..., : count * length].reshape(*recording.shape[:-1], count, length)
    return np.moveaxis(pieces, -2, 0)


def evenly(values: Indices, most: int) -> Indices:
    """No more than `most` of them, from the middles of equal parts."""
    if len(values) <= most:
        return values
    return values[(2 * np.arange(most) + 1) * len(values) // (2 * most)]


def unit_power(windows: Samples) -> Samples:
    """Scale each window to a mean power of 1, so that received power names no device."""
    axes = tuple(range(1, windows.ndim))
    power = np.mean(np.abs(windows.astype(np.complex128)) ** 2, axis=axes, keepdims=True)
    power[power == 0] = 1
    scaled: Samples = (windows / np.sqrt(power)).astype(np.complex64, order="C")
    return scaled
