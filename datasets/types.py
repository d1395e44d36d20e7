"""All that a method may know about a dataset."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.complex64]
Indices = NDArray[np.int64]
Modulation = Literal["bpsk", "qpsk", "8psk", "16qam"]

NO_DEVICE = -1


@dataclass(frozen=True, kw_only=True)
class Signal:
    """What a user could know about the windows."""

    shape: tuple[int, ...]  # (samples,) for a waveform, (subcarriers, symbols) for a grid
    sample_rate: float | None = None  # Hz
    modulation: Modulation | None = None
    phase_locked: bool = False  # the constellation lies at the same angle in every capture

    @property
    def kind(self) -> Literal["waveform", "grid"]:
        return "waveform" if len(self.shape) == 1 else "grid"


@dataclass(frozen=True, kw_only=True)
class TrainingData:
    """Windows are `(n, *signal.shape)`. Capture numbers say only which belong together."""

    signal: Signal
    devices: int
    labeled: Samples
    targets: Indices  # the device of each labelled window, from 0
    labeled_captures: Indices
    unlabeled: Samples  # in shuffled order
    unlabeled_captures: Indices
