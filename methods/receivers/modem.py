"""From a single-carrier waveform to its symbols, and back."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from rffbench.datasets.types import Indices
from rffbench.methods.fingerprints.arrays import (
    Complex,
    Floats,
    centred,
    combine,
    mean_frequency,
    normalised,
    phasor,
    power,
    regress,
    shift,
)
from rffbench.methods.receivers.constellations import CONSTELLATIONS, Constellation

_GUARD = 8  # symbols of padding, so that a window's ends do not meet in the FFT
_EQUALISER = 9  # taps, half a symbol apart
_EQUALISER_PASSES = 4


class Lock(NamedTuple):
    """What a receiver has found in each window. Time is counted from the window's middle."""

    offset: Floats  # of the carrier, in cycles a sample
    timing: Floats  # of the middle symbol, in samples
    symbols: Complex


@dataclass(frozen=True, kw_only=True)
class Modem:
    """PSK or QAM in root-raised-cosine pulses, at any number of samples a symbol from 2 up."""

    modulation: str
    rate: float  # symbols a sample
    rolloff: float
    centre: float | None  # of the band, in cycles a sample; None if each window has its own

    @property
    def constellation(self) -> Constellation:
        return CONSTELLATIONS[self.modulation]

    def demodulate(self, windows: Complex) -> Lock:
        band = _band(windows.shape[1], self.rate, self.rolloff)
        coarse = (
            mean_frequency(windows) if self.centre is None else np.full(len(windows), self.centre)
        )
        spectrum = fft.fft(shift(windows, coarse), band.size)[:, band.bins] * band.pulse

        def sample(timing: Floats) -> Complex:
            """The matched filter's output, once a symbol."""
            return normalised(spectrum * phasor(np.outer(timing, band.frequencies)) @ band.clock)

        # The output's power peaks at the symbols (Oerder and Meyr).
        early, late = (
            np.asarray(spectrum * phasor(part / self.rate * band.frequencies) @ band.clock)
            for part in (np.array([0, 0.25])[:, None, None], np.array([0.5, 0.75])[:, None, None])
        )
        cosine, sine = (power(early) - power(late)).sum(axis=2)
        timing = np.arctan2(sine, cosine) / (2 * np.pi * self.rate)

        on_time, between = sample(timing), sample(timing + 0.5 / self.rate)
        turning, phase = self._find_carrier(on_time)
        halves = np.stack([on_time, between], axis=2).reshape(len(windows), -1)
        time = np.arange(halves.shape[1]) / 2 - (on_time.shape[1] - 1) / 2
        symbols, slip = self._equalise(halves * phasor(-np.outer(turning, time) - phase[:, None]))
        return Lock(coarse + (turning + slip) * self.rate, timing, symbols)

    def modulate(self, lock: Lock, samples: int) -> Complex:
        """The ideal waveform at baseband, at a mean power near 1."""
        band = _band(samples, self.rate, self.rolloff)
        delay = phasor(-np.outer(lock.timing, band.frequencies))
        spectrum = np.zeros((len(delay), band.size), np.complex64)
        spectrum[:, band.bins] = (lock.symbols.conj() @ band.clock.T).conj() * band.pulse * delay
        return np.asarray(fft.ifft(spectrum)[:, :samples] / self.rate)

    def _find_carrier(self, values: Complex) -> tuple[Floats, Floats]:
        """Its frequency in cycles a symbol, and its phase in cycles."""
        stripped, symmetry = self.constellation.strip(values), self.constellation.symmetry
        size = fft.next_fast_len(8 * values.shape[1])
        line = fft.fftfreq(size)[power(fft.fft(stripped, size)).argmax(axis=1)]
        return line / symmetry, np.angle(shift(stripped, line).sum(axis=1)) / (2 * np.pi * symmetry)

    def _equalise(self, halves: Complex) -> tuple[Complex, Floats]:
        """Decide, fit an equaliser to the decisions, and again. Also the carrier offset left."""
        padded = np.pad(halves, ((0, 0), (_EQUALISER // 2,) * 2))
        taps = sliding_window_view(padded, _EQUALISER, axis=1)[:, ::2].mT
        values = halves[:, ::2]
        time = (centred(values.shape[1]) / values.shape[1]).astype(np.float32)
        basis = np.concatenate([taps, (values * time)[:, None]], axis=1)
        equalised = values
        for _ in range(_EQUALISER_PASSES):
            weights = regress(basis, self.constellation.decide(equalised) - values, 1e-3)
            equalised = normalised(values + combine(weights, basis))
        return self.constellation.decide(equalised), -weights[:, -1].imag / (2 * np.pi * len(time))


class _Band(NamedTuple):
    size: int  # of the FFT
    bins: Indices  # that the pulse occupies
    frequencies: Floats
    pulse: Floats
    clock: Complex  # (bins, symbols): a spectrum times this is the signal at the symbols' times


@lru_cache(maxsize=4)
def _band(samples: int, rate: float, rolloff: float) -> _Band:
    size = fft.next_fast_len(samples + round(_GUARD / rate))
    into_edge = (np.abs(fft.fftfreq(size)) / rate - (1 - rolloff) / 2) / rolloff
    bins = np.flatnonzero(into_edge < 1)
    frequencies = fft.fftfreq(size)[bins]
    pulse = np.cos(np.pi / 2 * into_edge[bins].clip(0)).astype(np.float32)
    times = centred(2 * round(samples * rate / 2) + 1) / rate + (samples - 1) / 2
    return _Band(size, bins, frequencies, pulse, phasor(np.outer(frequencies, times)))
