"""What happens to a capture between the amplifier and the receiver, other than noise."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.simulators.modulation import Complex

LARGEST_OFFSET = 1e-3  # of the carrier, as a share of the sample rate
ECHOES = {3: 0.3, 7: 0.15}  # samples late -> RMS amplitude
TAPS = 9  # of a channel's impulse response, from the direct path on


@dataclass(frozen=True)
class Paths:
    """A row for each capture."""

    timing: NDArray[np.float64]  # how late the symbols are, in symbols
    offset: NDArray[np.float64]  # of the carrier, in cycles a sample
    taps: Complex  # (n, taps); the first has the carrier's phase

    @classmethod
    def draw(cls, generators: list[np.random.Generator], fading: bool) -> "Paths":
        timing, offset, phase = np.stack([rng.uniform(-1, 1, 3) for rng in generators]).T
        taps = np.zeros((len(generators), TAPS if fading else 1), np.complex128)
        taps[:, 0] = 1
        if fading:
            draws = np.stack([rng.standard_normal(2 * len(ECHOES)) for rng in generators])
            taps[:, list(ECHOES)] = draws.view(np.complex128) * list(ECHOES.values()) / 2**0.5
        return cls(timing / 2, offset * LARGEST_OFFSET, taps * np.exp(1j * np.pi * phase)[:, None])

    def carrier(self, samples: int) -> Complex:
        return np.asarray(np.exp(2j * np.pi * np.outer(self.offset, np.arange(samples))))

    def propagate(self, sent: Complex) -> Complex:
        """The result is shorter by the channel's memory, so that it has no start-up."""
        arrived = np.einsum("nsk,nk->ns", delayed(sent, self.taps.shape[1]), self.taps)
        return np.asarray(arrived * self.carrier(arrived.shape[1]))


def delayed(waveforms: Complex, taps: int) -> Complex:
    """`(n, samples)` to `(n, samples - taps + 1, taps)`: copies 0, 1, … samples late."""
    return np.lib.stride_tricks.sliding_window_view(waveforms, taps, axis=1)[..., ::-1]
