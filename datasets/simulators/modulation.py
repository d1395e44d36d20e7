"""Constellations and pulse shaping."""

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.types import Modulation

Complex = NDArray[np.complex128]


def constellation(modulation: Modulation) -> Complex:
    """The points, at a mean power of 1. QPSK lies on the diagonals."""
    if modulation == "16qam":
        levels = np.array([-3.0, -1.0, 1.0, 3.0]) / np.sqrt(10)
        return np.asarray((levels[:, None] + 1j * levels).ravel())
    order = {"bpsk": 2, "qpsk": 4, "8psk": 8}[modulation]
    offset = np.pi / 4 if modulation == "qpsk" else 0.0
    return np.asarray(np.exp(1j * (2 * np.pi * np.arange(order) / order + offset)))


def root_raised_cosine(
    rolloff: float, oversampling: int, span: int, late: NDArray[np.float64] | float = 0.0
) -> NDArray[np.float64]:
    """Taps over `span` symbols, scaled so that symbols of unit power give a unit-RMS waveform.

    With an array of how many symbols the pulse is `late`, there is a row of taps for each.
    """
    taps = span * oversampling + 1
    time = (np.arange(taps) - (taps - 1) / 2) / oversampling - np.asarray(late)[..., None]
    # The usual quotient is 0/0 at three points. This sum of sincs is the same pulse, and is not.
    pulse = (1 - rolloff) * np.sinc((1 - rolloff) * time) + rolloff * (
        np.cos(np.pi * (time + 0.25)) * np.sinc(rolloff * time + 0.25)
        + np.cos(np.pi * (time - 0.25)) * np.sinc(rolloff * time - 0.25)
    )
    return np.asarray(pulse * np.sqrt(oversampling / np.sum(pulse**2, axis=-1, keepdims=True)))


def shape_pulses(symbols: Complex, pulse: NDArray[np.float64], oversampling: int) -> Complex:
    """`(n, symbols)` to `(n, symbols * oversampling)`, from the filter's empty state.

    All rows share one pulse, or each has its own.
    """
    span = (pulse.shape[-1] - 1) // oversampling
    padded = np.pad(np.atleast_2d(pulse), ((0, 0), (0, oversampling - 1)))
    phases = padded.reshape(-1, span + 1, oversampling)
    history = np.lib.stride_tricks.sliding_window_view(
        np.pad(symbols, ((0, 0), (span, 0))), span + 1, axis=1
    )
    return np.asarray(history @ phases[:, ::-1]).reshape(len(symbols), -1)
