"""How loud each block of a recording is."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.readers.detection.stream import CHUNK, Stream
from rffbench.datasets.types import Indices, Samples

Levels = NDArray[np.floating]  # mean power, less DC; 0 where nothing was recorded
Observer = Callable[[Samples], object]  # is shown each sample once, in order

_DC_BLOCKS = 256
_ROUNDING = 1e-6  # of the DC offset: what 32-bit floats leave of a constant


def block_levels(stream: Stream, start: int, stop: int, observe: Observer) -> Levels:
    """Of the whole blocks between two samples."""
    levels = []
    for begin, end in pairwise(edges(start, stop, CHUNK, stream.block)):
        observe(samples := stream.read(begin, end))
        blocks = blocks_of(samples, stream.block)
        live = blocks[:, 0] != 0
        live[~live] = blocks[~live].any(axis=1)
        few = np.flatnonzero(live)[:: max(1, len(blocks) // _DC_BLOCKS)]
        parts = (blocks - (dc := dc_offset(blocks[few]))).view(np.float32)
        power = np.einsum("ij,ij->i", parts, parts) / np.float32(stream.block)
        levels.append(power * (live & (power > (_ROUNDING * abs(dc)) ** 2)))
    return np.concatenate(levels)


def edges(start: int, stop: int, size: int, multiple: int = 1) -> list[int]:
    """Of equal parts of at least about `size`, each starting at a multiple from the start."""
    units = (stop - start) // multiple
    parts = max(1, min(units, (stop - start) // size))
    return [*(start + part * units // parts * multiple for part in range(parts)), stop]


def blocks_of(samples: Samples, size: int) -> Samples:
    return samples[..., : samples.shape[-1] // size * size].reshape(-1, size)


def dc_offset(blocks: Samples) -> np.complex64:
    """A median, as a mean would follow the bursts."""
    means = blocks.mean(axis=1)
    return np.complex64(complex(quantile(means.real, 0.5), quantile(means.imag, 0.5)))


def quantile(values: NDArray[np.floating], share: float) -> float:
    """The nearest value, or 0 of none. `np.quantile` takes ten times as long on a few."""
    rank = int(share * len(values))
    return float(np.partition(values, rank)[rank]) if len(values) else 0.0


def quietest(levels: Levels, share: float) -> Indices:
    """That share of the blocks in which something was recorded."""
    live = levels > 0
    return np.flatnonzero(live & (levels <= quantile(levels[live], share)))
