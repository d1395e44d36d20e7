"""A window as the curve of its errors against amplitude, which is short and has little noise."""

from dataclasses import dataclass

import numpy as np

from rffbench.datasets.types import Samples
from rffbench.methods.fingerprints.arrays import TINY, Complex, binned, in_chunks, phasor, power
from rffbench.methods.receivers.single_carrier import SingleCarrier


@dataclass(frozen=True)
class ErrorProfile:
    """Samples are sorted by their ideal amplitude, and their errors are averaged in equal groups.
    Each is followed by its amplitude as a phasor, since a convolution cannot tell where it is."""

    receiver: SingleCarrier
    groups: int
    centre: Complex  # of each group, over the training windows
    gain: float

    @classmethod
    def fit(cls, receiver: SingleCarrier, groups: int, windows: Samples) -> "ErrorProfile":
        errors = cls(receiver, groups, np.zeros(1, np.complex64), 1.0)(windows)[:, ::2]
        centre = errors.mean(axis=0)
        return cls(receiver, groups, centre, float((power(errors - centre).mean() + TINY) ** -0.5))

    def __call__(self, windows: Samples) -> Samples:
        return in_chunks(self._profile, windows).astype(np.complex64)

    def _profile(self, windows: Samples) -> Complex:
        amplitudes, errors = self.receiver.errors(windows)
        order = amplitudes.argsort(axis=1)
        amplitudes, errors = (
            binned(np.take_along_axis(each, order, axis=1), self.groups)
            for each in (amplitudes, errors)
        )
        places = phasor(amplitudes / (2 * self.receiver.peak))
        scaled = self.gain * (errors - self.centre)
        return np.stack([scaled, places], axis=2).reshape(len(windows), -1)
