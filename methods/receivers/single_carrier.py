"""Fit each window as its ideal waveform, through an amplifier and then a channel."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import fft

from rffbench.datasets.types import Indices, Samples
from rffbench.methods.fingerprints.arrays import (
    TINY,
    Complex,
    Floats,
    centred,
    columns,
    combine,
    direction,
    phasor,
    power,
    regress,
    shift,
)
from rffbench.methods.receivers.modem import Lock, Modem

_EDGE = 2  # symbols at each end of a window, whose neighbours it does not hold
_RIDGE = 1e-4  # holds a knot that a window hardly reaches to the usual curve
_ECHO_RIDGE = 1e-3  # prefers the timing at which the direct path explains most
_SLIGHT = 1e-6
_REFINEMENTS = 3
_OTHER_TERMS = 7  # between the curve's and the channel's
_NUDGE = 1e-3  # symbols
_PROBES = np.array([-0.5, -0.25, 0.25, 0.5])  # where the channel is read, in symbol rates


class Regression(NamedTuple):
    offset: Floats  # of the carrier, in cycles a sample
    received: Complex  # with that offset taken off
    basis: Complex  # (n, terms, samples); the channel's taps come last
    ridge: Floats


class Distortion(NamedTuple):
    """How each window departs from the usual transmitter."""

    curve: Complex  # (n, knots), to add to the usual one
    image: Complex  # of IQ imbalance
    leakage: Complex  # of the carrier
    memory: Complex  # (n, 2), of the amplifier
    channel: Complex  # (n, probes), against the gain at the carrier
    gain: Complex
    offset: Floats  # of the carrier, in cycles a sample
    clock: Floats  # the error of the symbol rate, as a share of it
    jitter: Floats  # the power of phase noise
    residual: Complex  # (n, samples)
    received: Complex  # the same samples, at baseband


@dataclass(frozen=True, kw_only=True)
class SingleCarrier:
    """A receiver for PSK and QAM, tuned to what the training windows have in common."""

    modem: Modem
    peak: float  # the ideal amplitude at the last knot; the others lie evenly below it
    curve: Floats  # (knots, 2): I and Q of the usual amplifier's output at each knot
    delays: Indices  # of the channel's taps, in samples; the first is 0
    phase: float | None = None  # of the carrier, in radians, where all captures share it

    def __call__(self, windows: Samples) -> Floats:
        fit, constellation = self.measure(windows), self.modem.constellation
        parts: list[Floats | Complex] = [fit.curve, fit.memory, fit.channel]
        parts += [fit.offset, fit.clock, fit.jitter]
        parts += [constellation.fold(fit.image, 2), constellation.fold(fit.leakage, 1)]
        parts += [np.abs(fit.image), np.abs(fit.leakage)]
        if self.phase is not None:
            parts.append(self._turn(fit.gain))
        return columns(*parts)

    @property
    def terms(self) -> int:
        """How many complex coefficients it fits to a window."""
        return len(self.curve) + _OTHER_TERMS + len(self.delays)

    def measure(self, windows: Complex) -> Distortion:
        samples, rate, knots = windows.shape[1], self.modem.rate, len(self.curve)
        offset, received, basis, ridge = self.linearise(windows)
        fitted = regress(basis, received, ridge)
        rebuilt = combine(fitted, basis)
        curve, others, taps = np.split(fitted, [knots, knots + _OTHER_TERMS], axis=1)
        image, leakage, before, after, tilt, turning, stretch = others.T
        gain = taps.sum(axis=1) + TINY
        response = taps @ phasor(-np.outer(self.delays * rate, _PROBES)) / gain[:, None]
        across = (received - rebuilt) * direction(rebuilt).conj()
        return Distortion(
            curve=curve,
            image=image,
            leakage=leakage,
            memory=np.stack([before, after], axis=1),
            channel=np.log(np.abs(response + 2j * np.pi * np.outer(tilt, _PROBES)) + TINY),
            gain=gain,
            offset=offset + turning.imag / (2 * np.pi * samples),
            clock=stretch.real / (rate * samples),
            jitter=np.mean(across.imag**2 - across.real**2, axis=1),
            residual=received - rebuilt,
            received=received,
        )

    def linearise(self, windows: Complex) -> Regression:
        """Near the usual transmitter and a first guess at the channel, a window is linear in the
        departures, in three drifts (timing, carrier and clock), and in the channel's taps."""
        samples = windows.shape[1]
        lock = self._lock(windows)
        received = self._trim(shift(windows, lock.offset))
        ideal, usual, slope = self._rebuild(lock, samples)
        echoes = self._echoes(usual)

        time = (centred(samples) / samples).astype(np.float32)
        departures = self._departures(ideal, usual)
        sent = np.concatenate([departures, np.stack([slope, usual * time, slope * time], 1)], 1)
        arrived = self._trim(_filter(sent, regress(echoes, received, _SLIGHT), self.delays))
        basis: Complex = np.concatenate([arrived, echoes], axis=1)
        ridge = np.where(np.arange(basis.shape[1]) < departures.shape[1], _RIDGE, _SLIGHT)
        return Regression(lock.offset, received, basis, ridge)

    def errors(self, windows: Complex) -> tuple[Floats, Complex]:
        """Each sample's ideal amplitude, and its departure from the usual transmitter, with the
        channel and the symbols' phases taken off. No distortion is fitted."""
        lock = self._lock(windows)
        ideal, usual, _ = self._rebuild(lock, windows.shape[1])
        received, echoes = self._trim(shift(windows, lock.offset)), self._echoes(usual)
        taps = regress(echoes, received, _SLIGHT)
        residual = (received - combine(taps, echoes))[:, None]
        matched = _filter(residual, taps.conj(), -self.delays)[:, 0]
        errors = matched * direction(self._trim(usual)).conj()
        errors /= power(taps).sum(axis=1, keepdims=True) + TINY
        if self.phase is not None:
            errors += 1j * self._turn(taps.sum(axis=1))[:, None] * np.abs(self._trim(usual))
        return np.abs(self._trim(ideal)), errors

    def _turn(self, gain: Complex) -> Floats:
        """Away from the phase that all captures share, in radians."""
        assert self.phase is not None
        symmetry = self.modem.constellation.symmetry
        return np.asarray(np.angle((gain * np.exp(-1j * self.phase)) ** symmetry) / symmetry)

    def _lock(self, windows: Complex) -> Lock:
        lock = self.modem.demodulate(windows)
        for _ in range(_REFINEMENTS):
            lock = self._refine(lock, windows)
        return lock

    def _refine(self, lock: Lock, windows: Complex) -> Lock:
        """One Gauss-Newton step in the timing and the carrier offset, which echoes would bias."""
        samples = windows.shape[1]
        _, usual, slope = self._rebuild(lock, samples)
        drifts = np.stack([slope, usual * (centred(samples) / samples).astype(np.float32)], axis=1)
        basis = np.concatenate([self._trim(drifts), self._echoes(usual)], axis=1)
        ridge = np.append([_SLIGHT] * 2, np.where(self.delays, _ECHO_RIDGE, _SLIGHT))
        fitted = regress(basis, self._trim(shift(windows, lock.offset)), ridge)
        direct = fitted[:, 2]
        early, turning = fitted[:, :2].T * direct.conj() / (power(direct) + TINY)
        return lock._replace(
            timing=lock.timing - early.real.clip(-0.25, 0.25) / self.modem.rate,
            offset=lock.offset + turning.imag.clip(-1, 1) / (2 * np.pi * samples),
        )

    def _rebuild(self, lock: Lock, samples: int) -> tuple[Complex, Complex, Complex]:
        """The ideal waveform, the usual amplifier's output, and its slope by the symbol."""
        ideal = self.modem.modulate(lock, samples)
        earlier = lock._replace(timing=lock.timing - _NUDGE / self.modem.rate)
        usual = self._amplify(ideal)
        return ideal, usual, (self._amplify(self.modem.modulate(earlier, samples)) - usual) / _NUDGE

    def _trim(self, signals: Complex, late: int = 0) -> Complex:
        margin = round(_EDGE / self.modem.rate)
        return signals[..., margin - late : signals.shape[-1] - margin - late]

    def _echoes(self, signals: Complex) -> Complex:
        return np.stack([self._trim(signals, delay) for delay in self.delays], axis=1)

    def _amplify(self, ideal: Complex) -> Complex:
        outputs = np.append(0, self.curve @ [1, 1j]).astype(np.complex64)
        position = np.abs(ideal) * (len(self.curve) / self.peak)
        below = np.minimum(position, len(self.curve) - 1).astype(np.int8)
        level = outputs.take(below) + (position - below) * np.diff(outputs).take(below)
        return np.asarray(direction(ideal) * level)

    def _departures(self, ideal: Complex, usual: Complex) -> Complex:
        """The general basis, `(n, terms, samples)`: a hat at each knot of the amplifier's curve,
        the image, the carrier, and a gain that follows the power just before and just after."""
        knots = np.arange(1, len(self.curve) + 1, dtype=np.float32)[:, None]
        position = np.minimum(np.abs(ideal) * (len(knots) / self.peak), len(knots))
        hats = np.maximum(1 - np.abs(position[:, None] - knots), 0) * direction(ideal)[:, None]
        lag, level = max(1, round(0.5 / self.modem.rate)), power(ideal)
        memory = [usual * (np.roll(level, delay, axis=1) - 1) for delay in (lag, -lag)]
        others = np.stack([usual.conj(), np.ones_like(usual), *memory], axis=1)
        return np.concatenate([hats, others], axis=1)


def _filter(signals: Complex, taps: Complex, delays: Indices) -> Complex:
    """`(n, terms, samples)` through each window's channel. The ends wrap around."""
    if len(delays) == 1:
        return np.asarray(signals * taps[..., None])
    response = taps @ phasor(-np.outer(delays, fft.fftfreq(signals.shape[-1])))
    return np.asarray(fft.ifft(fft.fft(signals) * response[:, None], overwrite_x=True))
