"""Cut recordings into windows. Each recording is treated alone, so nothing here is fitted."""

from collections.abc import Iterable
from statistics import median_low

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.types import Samples

LONGEST_WINDOW = 1024
SHORTEST_WINDOW = 32

_BLOCK = 32  # samples over which loudness is averaged
_MARGIN = 8.0  # 9 dB: the loudest block of a window of noise stays under this, over the floor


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


def audible(recording: Samples, length: int) -> tuple[Samples, int]:
    """A recording's windows that are not silent, and how many were."""
    windows = cut(recording, length)
    if recording.ndim == 1 and len(recording) > windows.size:
        ending = recording[None, -length:]
        if silent(np.concatenate([windows, ending]))[:-1].all() and ending.any():
            return ending, len(windows)  # its only burst lies in the remainder
    quiet = silent(windows)
    return windows[~quiet], int(quiet.sum())


def silent(windows: Samples) -> NDArray[np.bool_]:
    """Which of one recording's windows hold only zeros, or only the noise between its bursts.

    Noise is near the recording's floor and far under its peak. A continuous signal has no such gap.
    """
    zeros = ~np.asarray(windows.reshape(len(windows), -1).any(axis=1))
    if windows.ndim > 2 or np.count_nonzero(~zeros) < 2:
        return zeros
    live = windows[~zeros].astype(np.complex128)
    # The median is the receiver's DC offset; a mean would follow the bursts.
    offset = np.median(live.real) + 1j * np.median(live.imag)
    whole_blocks = live[:, : live.shape[1] // _BLOCK * _BLOCK] - offset
    loudness = (np.abs(whole_blocks) ** 2).reshape(len(live), -1, _BLOCK).mean(axis=2)
    threshold = min(np.quantile(loudness, 0.1) * _MARGIN, loudness.max() / _MARGIN)
    quiet = zeros.copy()
    quiet[~zeros] = loudness.max(axis=1) < threshold
    return quiet


def unit_power(windows: Samples) -> Samples:
    """Scale each window to a mean power of 1, so that received power names no device."""
    axes = tuple(range(1, windows.ndim))
    power = np.mean(np.abs(windows.astype(np.complex128)) ** 2, axis=axes, keepdims=True)
    scaled: Samples = (windows / np.sqrt(power)).astype(np.complex64, order="C")
    return scaled
