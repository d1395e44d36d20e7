"""Follow a noise floor that drifts or steps, and hold it under a long burst."""

from itertools import pairwise

import numpy as np

from rffbench.datasets.preprocessing import Noisiness
from rffbench.datasets.readers.detection.levels import Levels, edges, quantile
from rffbench.datasets.readers.detection.noise import noisiness
from rffbench.datasets.readers.detection.stream import Stream

_QUIET = 0.1  # the least share of a segment that is silent, for its floor to show
_SEGMENTS, _SHORTEST, _LONGEST = 32, 256, 4096  # how many at least, and their blocks
_LONG = 2**13  # blocks: a rise that lasts longer may be the receiver's gain


def noise_floor(stream: Stream, first: int, levels: Levels, margin: float) -> Levels:
    """For each of `levels`, which start at block `first`. A burst is `margin` times as loud."""
    size = min(max(len(levels) // _SEGMENTS, _SHORTEST), _LONGEST)
    bounds = edges(0, len(levels), size)
    floors = np.array([_floor(part, margin) for part in np.split(levels, bounds[1:-1])])
    if len(live := np.flatnonzero(floors)) < 2:
        return np.full_like(levels, floors.max())

    # Drift is gradual. What begins or ends with a jump is a signal that fills whole segments.
    rises = floors[live[1:]] / floors[live[:-1]]
    jumps = np.flatnonzero(np.maximum(rises, 1 / rises) > margin**0.75) + 1
    is_floor = floors > 0
    for begin, end in pairwise([0, *jumps, len(live)]):
        if (begin > 0 and rises[begin - 1] > 1) or (end < len(live) and rises[end - 1] < 1):
            start, stop = bounds[live[begin]], bounds[live[end - 1] + 1]
            is_floor[live[begin:end]] = stop - start > _LONG and _is_noise(
                stream, first + start, levels[start:stop], margin
            )
    is_floor[live[floors[live].argmin()]] = True
    held = np.interp(np.arange(len(floors)), np.flatnonzero(is_floor), floors[is_floor])
    # Within a segment, the floor may already be the higher one of its neighbour.
    padded = np.pad(held, 1, "edge")
    highest = np.maximum.reduce([padded[:-2], held, padded[2:]])
    return np.repeat(highest.astype(np.float32), np.diff(bounds))


def _is_noise(stream: Stream, first: int, levels: Levels, margin: float) -> bool:
    """Judged where it is calmest. If bursts stand out of it, it need not be white."""
    peaks = levels[: len(levels) // _SHORTEST * _SHORTEST].reshape(-1, _SHORTEST).max(axis=1)
    start = first + _SHORTEST * int(np.where(peaks > 0, peaks, np.inf).argmin())
    look = noisiness(stream, start * stream.block, (start + _SHORTEST) * stream.block)
    has_bursts = peaks.max() > margin**2 * quantile(levels, 0.5)
    return look >= (Noisiness.SHAPED if has_bursts else Noisiness.WHITE)


def _floor(levels: Levels, margin: float) -> float:
    """The median of the quiet blocks, which a brief dip does not pull down."""
    live = levels[levels > 0]
    return quantile(live[live <= margin * quantile(live, _QUIET)], 0.5)
