"""An LTE uplink's modulator, demodulator and channel, for 3 MHz at 3.84 MS/s (3GPP TS 36.211)."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from rffbench.datasets import lte
from rffbench.datasets.types import Samples

SAMPLE_RATE, FFT_SIZE = 3.84e6, 256
BANDWIDTH = lte.SUBCARRIERS * SAMPLE_RATE / FFT_SIZE

_PREFIXES = np.array([20, 18, 18, 18, 18, 18, 18] * 2)
_STARTS = np.cumsum(_PREFIXES + FFT_SIZE) - FFT_SIZE  # of each symbol's body in its subframe
_BINS = np.arange(lte.SUBCARRIERS) - lte.SUBCARRIERS // 2
_EARLY = 9  # the receiver's FFT starts mid-prefix, clear of the symbols on both sides

# The Extended Pedestrian A profile.
_DELAYS = np.array([0, 30, 70, 90, 110, 190, 410]) * 1e-9
_POWERS = 10 ** (np.array([0, -1, -2, -3, -8, -17.2, -20.8]) / 10)


def _half_shift(time: NDArray[np.int64]) -> Samples:
    """The uplink lies half a subcarrier up, so that no subcarrier sits on the carrier."""
    return np.asarray(np.exp(1j * np.pi * time / FFT_SIZE), np.complex64)


def reference_symbol() -> Samples:
    """A Zadoff-Chu sequence of length 107, extended by one. It is the same for every phone."""
    index = np.arange(lte.SUBCARRIERS) % 107
    return np.asarray(np.exp(-1j * np.pi * 25 * index * (index + 1) / 107), np.complex64)


def modulate(subframes: Samples) -> Samples:
    """`(subframes, symbols, subcarriers)` to a waveform of their power, with cyclic prefixes."""
    spectrum = np.zeros((*subframes.shape[:2], FFT_SIZE), np.complex64)
    spectrum[..., _BINS] = subframes / lte.SUBCARRIERS**0.5
    bodies = fft.ifft(spectrum, norm="forward")
    symbol = np.repeat(np.arange(lte.SYMBOLS), _PREFIXES + FFT_SIZE)
    time = np.arange(len(symbol)) - _STARTS[symbol]  # negative in a prefix
    return np.asarray(bodies[:, symbol, time] * _half_shift(time), np.complex64).ravel()


def demodulate(waveform: Samples) -> Samples:
    """The inverse of `modulate`. Nothing is equalised."""
    time = np.arange(FFT_SIZE) - _EARLY
    subframes = waveform.reshape(-1, _STARTS[-1] + FFT_SIZE)
    bodies = np.roll(subframes[:, _STARTS[:, None] + time] * _half_shift(-time), -_EARLY, axis=-1)
    spectrum = fft.fft(bodies, norm="forward")
    return np.asarray(spectrum[..., _BINS] * lte.SUBCARRIERS**0.5, np.complex64)


def filtered(
    waveform: Samples, delays: NDArray[np.float64], gains: NDArray[np.complex128]
) -> Samples:
    """The sum of copies so many seconds late. A capture is treated as periodic."""
    coarse = np.linspace(-SAMPLE_RATE / 2, SAMPLE_RATE / 2, 4096)  # the response is smooth
    response = np.exp(-2j * np.pi * np.outer(coarse, delays)) @ gains
    fine = np.interp(fft.fftfreq(len(waveform), 1 / SAMPLE_RATE), coarse, response)
    return np.asarray(fft.ifft(fft.fft(waveform) * fine.astype(np.complex64)), np.complex64)


def fade(waveform: Samples, rng: np.random.Generator) -> Samples:
    """One draw of Rayleigh fading, which holds for the whole capture."""
    taps = rng.standard_normal(2 * len(_DELAYS)).view(np.complex128)
    return filtered(waveform, _DELAYS, taps * np.sqrt(_POWERS / _POWERS.sum() / 2))
