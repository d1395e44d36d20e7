"""A recording as windows see it: at their sample rate, and in their channel."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import Self

import numpy as np

from rffbench.datasets.types import Indices, Samples

CHUNK = 2**17  # samples that are read at once
_INDEPENDENT = 32  # samples of noise in a block
_NEAR = 2**12  # samples that cost less to read than to skip


@dataclass(frozen=True, kw_only=True)
class Stream:
    length: int
    read: Callable[[int, int], Samples]
    ratio: Fraction = Fraction(1)  # of its sample rate to the recording's
    occupied: float = 1.0  # share of its band that passed the filters
    step: float = 0.0  # of the recording's converter

    @property
    def block(self) -> int:
        """Samples over which loudness is averaged."""
        return round(_INDEPENDENT / self.occupied)

    def held(self) -> Self:
        """Read once, if it is short."""
        if self.length > 4 * CHUNK:
            return self
        samples = self.read(0, self.length)
        return replace(self, read=lambda start, stop: samples[..., start:stop])

    def gather(self, starts: Indices, length: int) -> Samples:
        """`(len(starts), ..., length)`, for ascending starts. Neighbours share one read."""
        if len(starts) == 1:
            return self.read(int(starts[0]), int(starts[0]) + length)[None]
        apart = (np.diff(starts) > length + _NEAR) | (np.diff(starts // CHUNK) > 0)
        pieces = []
        for first, last in pairwise([0, *(np.flatnonzero(apart) + 1), len(starts)]):
            span = self.read(int(starts[first]), int(starts[last - 1]) + length)
            views = np.lib.stride_tricks.sliding_window_view(span, length, axis=-1)
            pieces.append(np.moveaxis(views, -2, 0)[starts[first:last] - starts[first]])
        return np.concatenate(pieces)

    def recorded(self, sample: int) -> int:
        """Where one of its samples lies in the recording."""
        return sample * self.ratio.denominator // self.ratio.numerator
