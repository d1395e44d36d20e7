"""Find where a waveform is on the air. A run is a start and a stop, and runs are `(n, 2)`."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.preprocessing import Noisiness, Preprocessing
from rffbench.datasets.readers.detection.floor import noise_floor
from rffbench.datasets.readers.detection.levels import (
    Levels,
    Observer,
    block_levels,
    dc_offset,
    edges,
    quantile,
    quietest,
)
from rffbench.datasets.readers.detection.noise import (
    are_alike,
    are_gaussian,
    are_noise,
    noisiness,
    probe,
)
from rffbench.datasets.readers.detection.stream import Stream
from rffbench.datasets.types import Indices

_PAGE = 2**21  # blocks whose levels are held at once
_SHORTEST = 3  # loud blocks: fewer are a click
_FEWEST_APART = 12  # the same, where no two adjoin
_DIP = 4  # blocks: a pause no longer than this is part of its pulse
_SMEARED = 0.08  # of the quiet blocks, near the threshold
_TINY = np.finfo(np.float32).tiny
_PAUSES = 0.25  # the least share of pauses in an on-off keyed transmission


def find_pulses(stream: Stream, how: Preprocessing, observe: Observer) -> tuple[Indices, Noisiness]:
    """The runs of samples that hold a signal, and how much that looks like noise."""
    pages = [
        _page_pulses(stream, start, stop, how, observe)
        for start, stop in pairwise(edges(0, stream.length, _PAGE * stream.block, stream.block))
    ]
    least = min(look for _, look in pages)
    pulses = joined(np.concatenate([runs for runs, look in pages if look == least]), _DIP)
    pulses *= stream.block
    if len(pulses) and stream.length - pulses[-1, 1] < stream.block:
        pulses[-1, 1] = stream.length
    return pulses, least


def brief_noisiness(stream: Stream, how: Preprocessing) -> Noisiness:
    """Of a stream that is too short to have a floor to follow."""
    if stream.length < 2 * stream.block:
        return Noisiness.NONE
    levels = block_levels(stream, 0, stream.length, lambda _: None)
    if not levels.any():
        return Noisiness.WHITE
    is_steady = levels.max() <= 10 ** (how.threshold_db / 10) * quantile(levels, _PAUSES)
    return noisiness(stream, 0, stream.length) if is_steady else Noisiness.NONE


def joined(runs: Indices, gap: int) -> Indices:
    """Join the runs that are no more than `gap` apart."""
    if not len(runs):
        return runs
    apart = runs[1:, 0] - runs[:-1, 1] > gap
    return np.stack([runs[np.append(True, apart), 0], runs[np.append(apart, True), 1]], axis=1)


def _page_pulses(
    stream: Stream, start: int, stop: int, how: Preprocessing, observe: Observer
) -> tuple[Indices, Noisiness]:
    """In blocks."""
    first, margin = start // stream.block, 10 ** (how.threshold_db / 10)
    gap = max(how.gap // stream.block, _DIP)
    levels = block_levels(stream, start, stop, observe)
    contrast = levels / np.maximum(noise_floor(stream, first, levels, margin), _TINY)
    loud = contrast > margin
    if loud.any() and not _is_fading(stream, first, contrast, margin):
        for begin, end in joined(_runs(loud), gap):
            _drop_pauses(stream, first + begin, levels[begin:end], loud[begin:end], margin)
        for begin, end in joined(_runs(loud), gap):
            if _are_clicks(loud[begin:end]):
                loud[begin:end] = False
        if loud.any():
            return first + _runs(loud), Noisiness.NONE
    recorded = first + joined(_runs(levels > 0), _DIP)
    if not len(recorded):
        return recorded, Noisiness.WHITE
    begin, end = recorded[np.diff(recorded).argmax()] * stream.block
    return recorded, noisiness(stream, int(begin), int(end))


def _are_clicks(loud: NDArray[np.bool_]) -> bool:
    is_held = (loud[1:] & loud[:-1]).any()
    return bool(np.count_nonzero(loud) < (_SHORTEST if is_held else _FEWEST_APART))


def _drop_pauses(
    stream: Stream, first: int, levels: Levels, loud: NDArray[np.bool_], margin: float
) -> None:
    """A transmission may bring a floor of its own, as when a receiver's gain follows it."""
    pulses = levels > margin * quantile(levels, _PAUSES)
    if np.count_nonzero(pulses) >= _SHORTEST and np.mean(loud & ~pulses) > _PAUSES / 2:
        pauses = np.flatnonzero(loud & ~pulses)
        if are_noise(stream, probe(stream, first + pauses[quietest(levels[pauses], 0.5)])):
            loud &= pulses


def _is_fading(stream: Stream, first: int, contrast: Levels, margin: float) -> bool:
    """Whether the quiet parts are the same signal as the loud ones, only weaker.

    Silence is Gaussian, and stays well under the threshold.
    """
    if not len(quiet := np.flatnonzero((contrast > 0) & (contrast <= margin))):
        return False
    weak = probe(stream, first + quiet)
    is_smeared = np.mean(contrast[quiet] > margin**0.6) > _SMEARED
    if not is_smeared and are_gaussian(stream, weak - dc_offset(weak)):
        return False
    # The loudest, as a receiver's gain control can lift its noise over the threshold too.
    loudest = contrast >= quantile(contrast[contrast > margin], 0.9)
    return are_alike(stream, weak, probe(stream, first + np.flatnonzero(loudest)))


def _runs(flags: NDArray[np.bool_]) -> Indices:
    padded = np.concatenate([[False], flags, [False]])
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)
