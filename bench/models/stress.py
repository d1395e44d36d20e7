"""Held-out captures as a worse day would bring them: with more noise, or off frequency."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.preprocessing import Preprocessing
from rffbench.datasets.types import Samples
from rffbench.datasets.windows import unit_power

EXTRA_NOISE_DB = 10
ASSUMED_SNR_DB = 20  # of a signal that fills its band, and so hides its noise
_BINS, _BLOCK, _FLOOR, _LEAST_SNR_DB = 64, 32, 0.2, 3
_USUAL_PPM, _USUAL_SHARE = 5e-6, 0.01  # of the centre frequency, or else of the sample rate


class Noisier(NamedTuple):
    windows: Samples
    snr_db: float | None  # that the clearer ones had, if it can be measured
    heard: bool  # its burst would still be found


def noisier(windows: Samples, how: Preprocessing, rng: np.random.Generator) -> Noisier:
    """One transmission's windows, with more noise in the band that their filters passed."""
    band = _occupied(how)
    shares = _noise_shares(windows, band)
    clear = float(np.quantile(shares, 0.25))
    snr_db = 10 * math.log10((1 - clear) / clear)
    if not (measured := snr_db > _LEAST_SNR_DB):
        shares[:] = 1 / (1 + 10 ** (ASSUMED_SNR_DB / 10))
    before = np.expand_dims(shares, (1, 2)[: windows.ndim - 1])
    after = before * 10 ** (EXTRA_NOISE_DB / 10)
    white = rng.standard_normal((*windows.shape, 2)) @ np.array([1, 1j])
    noise = np.fft.ifft(white * (np.abs(np.fft.fftfreq(white.shape[-1])) <= band / 2))
    added = unit_power(noise.astype(np.complex64)) * np.sqrt(after - before)
    noisy = np.add(windows, added, dtype=np.complex64)
    heard = not (how.bursts and windows.ndim == 2) or _stands_out(noisy / np.sqrt(after), how)
    return Noisier(unit_power(noisy), snr_db if measured else None, heard)


def _occupied(how: Preprocessing) -> float:
    """The share of the sample rate that holds noise."""
    if not how.sample_rate:
        return 1.0
    return min(filter(None, (how.bandwidth, how.recorded_rate, how.sample_rate))) / how.sample_rate


def _stands_out(windows: NDArray[Any], how: Preprocessing) -> bool:
    """Roughly as burst detection judges, of windows whose noise has a power of 1."""
    power = np.abs(windows[:, : windows.shape[1] // _BLOCK * _BLOCK]) ** 2
    loud = np.quantile(power.reshape(len(power), -1, _BLOCK).mean(axis=2), 0.9, axis=1)
    return bool(loud.max() >= 10 ** (how.threshold_db / 10))


def _noise_shares(windows: Samples, band: float) -> NDArray[np.float64]:
    """Of each window's power, from the low part of its spectrum. A grid's is over delay."""
    if windows.ndim == 3:
        pieces = windows.swapaxes(1, 2)
    else:
        bins = min(_BINS, windows.shape[1] // 8)
        pieces = windows[:, : windows.shape[1] // bins * bins].reshape(len(windows), -1, bins)
    taper = np.blackman(pieces.shape[-1] + 2)[1:-1]
    spectra = np.mean(np.abs(np.fft.fft(pieces * taper)) ** 2, axis=1) + 1e-30
    passed = spectra[:, np.abs(np.fft.fftfreq(len(taper))) <= band / 2]
    shares: NDArray[np.float64] = np.quantile(passed, _FLOOR, axis=1) / passed.mean(axis=1)
    return shares.clip(1e-9, 0.999)


def tested_drift(how: Preprocessing, trained_for: float) -> float:
    """In cycles a sample: what the model was trained for, or what a warming receiver does."""
    if len(how.shape) > 1:
        return 0.0
    hertz = trained_for or _USUAL_PPM * (how.center_frequency or 0)
    return hertz / how.sample_rate if hertz and how.sample_rate else _USUAL_SHARE
