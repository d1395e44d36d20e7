"""The fingerprints of the classical literature. They need no knowledge of the signal."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from rffbench.datasets.types import Samples
from rffbench.methods.fingerprints.arrays import (
    TINY,
    Complex,
    Floats,
    binned,
    centred,
    columns,
    direction,
    mean_frequency,
    normalised,
    phasor,
    power,
    shift,
    unwrapped,
)

_BINS = 32  # of a spectrum
_BANDS = 16  # of a coarser one
_SUBCARRIERS = 64  # more are averaged down to so many
_QUANTILES = (0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98)
_DECILES = (0.1, 0.5, 0.9)
_ORDERS = (1, 2, 4, 8)


@dataclass(frozen=True)
class WaveformStatistics:
    """Spectrum, carrier offset, envelope statistics, cumulants and IQ imbalance."""

    def __call__(self, windows: Samples) -> Floats:
        lag = np.vecdot(windows[:, :-1], windows[:, 1:]) / windows.shape[1]
        return columns(
            _log(_spectrum(windows)),
            direction(lag),
            _log(1 - np.abs(lag)),
            *_lines(windows),
            *_envelope(np.abs(windows)),
            *_cumulants(windows),
            *_frequency_noise(windows, lag),
        )


@dataclass(frozen=True)
class GridStatistics:
    """Each subcarrier's amplitude and phase curvature, and how the symbols scatter about them."""

    order: int  # the power of a grid that strips it of data: 1 for channel estimates, 4 for QPSK

    def __call__(self, windows: Samples) -> Floats:
        levelled = windows / np.sqrt(power(windows).mean(axis=1, keepdims=True) + TINY)
        amplitude = np.abs(levelled)
        aligned, slopes, phases = _align(amplitude * direction(levelled) ** self.order)
        mean = aligned.mean(axis=2)
        curvature = _detrended(unwrapped(mean)) / self.order
        response = binned(np.abs(mean) * phasor(curvature / (2 * np.pi)), _SUBCARRIERS)
        scatter = aligned - mean[..., None]
        roughness = power(np.diff(scatter, min(2, windows.shape[1] - 1), axis=1))
        ripple = power(fft.rfft(amplitude - amplitude.mean(axis=2, keepdims=True), axis=1))
        return columns(
            response,
            _log(np.quantile(roughness.mean(axis=1), _DECILES, axis=1).T),
            _log(binned(ripple.mean(axis=2), _BANDS)),
            np.quantile(slopes, _DECILES, axis=1).T,
            np.mean(phases[:, 1:] * phases[:, :-1].conj(), axis=1),
        )


def statistics_for(windows: Samples) -> WaveformStatistics | GridStatistics:
    """Those that suit these training windows."""
    if windows.ndim == 2:
        return WaveformStatistics()
    grids = normalised(windows)
    steps = direction(grids[:, 1:] * grids[:, :-1].conj())
    coherence = [np.median(np.abs(np.sum(steps**order, axis=1))) for order in _ORDERS]
    return GridStatistics(_ORDERS[int(np.argmax(coherence))])


def _log(powers: Floats) -> Floats:
    """With a floor 60 dB under a window."""
    return np.asarray(np.log(np.maximum(powers, 0) + 1e-6))


def _spectrum(windows: Samples) -> Floats:
    """Welch's."""
    length = min(_BINS, windows.shape[1])
    pieces = sliding_window_view(windows, length, axis=1)[:, :: max(1, length // 4)]
    tapered = pieces * np.hanning(length).astype(np.float32)
    return np.asarray(power(fft.fft(tapered, norm="ortho")).mean(axis=1))


def _lines(windows: Samples) -> list[Floats | Complex]:
    """The frequency and share of the strongest line: a carrier's, or BPSK's squared, or QPSK's or
    QAM's in the fourth power."""
    size, varying = 4 * windows.shape[1], windows - windows.mean(axis=1, keepdims=True)
    found: list[Floats | Complex] = []
    for order in (1, 2, 4):
        spectrum = power(fft.fft(varying**order, size))
        found.append(phasor(spectrum.argmax(axis=1) / size))
        found.append(_log(spectrum.max(axis=1) / (spectrum.sum(axis=1) + TINY)))
    return found


def _envelope(amplitude: Floats) -> list[Floats]:
    """Its distribution, its spread while the signal is on, and its spectrum by half octaves."""
    weight = amplitude**2 / amplitude.shape[1]
    level = np.sum(weight * amplitude, axis=1, keepdims=True) + TINY
    spectrum = power(fft.rfft(amplitude, norm="ortho"))
    edges = np.unique(np.geomspace(1, spectrum.shape[1], _BANDS + 1).round().astype(int))
    return [
        np.log(np.quantile(amplitude, _QUANTILES, axis=1).T + 0.01),
        _log(np.sum(weight * (amplitude / level - 1) ** 2, axis=1)),
        _log(np.add.reduceat(spectrum, edges[:-1], axis=1) / np.diff(edges)),
    ]


def _cumulants(windows: Samples) -> list[Floats | Complex]:
    """The mean is the carrier's leakage, and C20 is twice the image of IQ imbalance."""
    level, square = power(windows), windows**2
    mean, c20 = windows.mean(axis=1), square.mean(axis=1)
    c40 = np.mean(square**2, axis=1) - 3 * c20**2
    c41 = np.mean(square * level, axis=1) - 3 * c20
    moments = [_log(np.mean(level**order, axis=1)) for order in (2, 3)]
    return [mean, _log(power(mean)), c20, np.abs(c20), c40, np.abs(c40), np.abs(c41), *moments]


def _frequency_noise(windows: Samples, lag: Complex) -> list[Floats]:
    """How the phase moves while the signal is on, and how it follows the amplitude (AM/PM)."""
    steps = windows[:, 1:] * windows[:, :-1].conj() * direction(lag).conj()[:, None]
    weight = power(steps) / (power(steps).sum(axis=1, keepdims=True) + TINY)
    turn, rise = np.angle(steps), np.diff(np.abs(windows), axis=1)
    return [
        _log(np.sum(weight * turn**2, axis=1)),
        _log(np.sum(weight * np.abs(turn), axis=1)),
        np.sum(weight * turn * rise, axis=1),
        np.mean(turn * rise, axis=1),
    ]


def _align(grids: Complex) -> tuple[Complex, Floats, Complex]:
    """Take off each symbol's own phase and timing slope. Also those slopes and phases."""
    count, subcarriers, symbols = grids.shape
    rows = grids.mT.reshape(-1, subcarriers)
    slopes = mean_frequency(rows)
    aligned = shift(rows, slopes).reshape(count, symbols, subcarriers)
    template = np.mean(aligned * direction(aligned.sum(axis=2, keepdims=True)).conj(), 1)[:, None]
    position = centred(subcarriers).astype(np.float32)
    for _ in range(3):
        phases = direction(np.vecdot(template, aligned))[..., None]
        leverage = np.sum(power(template) * position**2, axis=2) + TINY
        tilt = np.vecdot(template * position, aligned * phases.conj()).imag / leverage
        aligned = aligned * phasor(-tilt[..., None] * position / (2 * np.pi))
        template = np.mean(aligned * phases.conj(), axis=1, keepdims=True)
    return (aligned * phases.conj()).mT, slopes.reshape(count, symbols), phases[..., 0]


def _detrended(phase: Floats) -> Floats:
    position = centred(phase.shape[1])
    slope = np.vecdot(phase, position) / (position @ position + TINY)
    return np.asarray(phase - phase.mean(axis=1, keepdims=True) - np.outer(slope, position))
