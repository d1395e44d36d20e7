"""Fit a grid of PSK or QAM as its ideal points, through a transmitter and then a channel."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import fft

from rffbench.datasets.types import Samples
from rffbench.methods.fingerprints.arrays import (
    TINY,
    Complex,
    Floats,
    binned,
    columns,
    combine,
    direction,
    mean_frequency,
    phasor,
    power,
    regress,
    shift,
    unwrapped,
)
from rffbench.methods.method import Unsuited
from rffbench.methods.receivers.constellations import CONSTELLATIONS, LEAST_PROFIT, Constellation

_FEWEST = 8  # subcarriers, and symbols
_TRIED_ON = 32  # windows
_RIPPLES = 16  # cosines across the band that describe the channel
_BANDS = 18  # in which the error's power is measured


class Equalised(NamedTuple):
    values: Complex  # (n, subcarriers, symbols)
    points: Complex  # the nearest in the constellation
    channel: Complex  # (n, subcarriers, 1)
    carrier: Complex  # (n, 1, symbols), of size 1


class Distortion(NamedTuple):
    """How each window departs from an ideal transmitter."""

    images: Complex  # (n, 2), of IQ imbalance
    others: Complex  # (n, 3): the amplifier's two orders, and the spill from the neighbours
    steps: Floats  # of the carrier's phase from symbol to symbol, in radians
    jitter: Floats  # the power of phase noise within a symbol
    error: Floats  # the power left on each subcarrier, where a leaking carrier shows
    channel: Complex  # (n, subcarriers), with the transmitter's filter


@dataclass(frozen=True)
class Multicarrier:
    """A receiver for grids with random data on every subcarrier, and no pilots that it knows of."""

    modulation: str

    @property
    def constellation(self) -> Constellation:
        return CONSTELLATIONS[self.modulation]

    def __call__(self, windows: Samples) -> Floats:
        fit = self.measure(windows)
        profile = np.log(binned(fit.error, _BANDS) + TINY)
        phase = unwrapped(shift(fit.channel, mean_frequency(fit.channel)))
        ripples = [
            fft.dct(part, norm="ortho")[:, 1 : _RIPPLES + 1]
            for part in (np.log(np.abs(fit.channel) + TINY), phase)
        ]
        return columns(
            self.constellation.fold(fit.images, 2),
            np.abs(fit.images),
            fit.others,
            fit.steps.mean(axis=1),
            np.log(fit.steps.std(axis=1) + TINY),
            fit.jitter,
            profile - profile.mean(axis=1, keepdims=True),
            *ripples,
        )

    def measure(self, windows: Samples) -> Distortion:
        values, points, channel, carrier = self.equalise(windows)
        weight = np.abs(channel)  # a faded subcarrier is a noisy one
        basis = (_departures(points) * weight[:, None]).reshape(len(points), -1, points[0].size)
        error = ((values - points) * weight).reshape(len(points), -1)
        fitted = regress(basis, error)
        left = (error - combine(fitted, basis)).reshape(points.shape)

        # Phase noise within a symbol spills each subcarrier into its neighbours.
        spill = np.mean(left[:, 1:] * (points * weight)[:, :-1].conj(), axis=1)
        by_chance = np.mean(power(left), axis=(1, 2)) / points.shape[1]
        return Distortion(
            images=fitted[:, :2],
            others=fitted[:, 3:],
            steps=np.angle(carrier[:, 0, 1:] * carrier[:, 0, :-1].conj()),
            jitter=power(spill).mean(axis=1) - by_chance,
            error=power(left).mean(axis=2),
            channel=channel[..., 0],
        )

    def equalise(self, windows: Complex) -> Equalised:
        """With the data stripped, a grid is the product of the channel and the carrier."""
        level = np.sqrt(power(windows).mean(axis=2, keepdims=True)) + TINY
        stripped = self.constellation.strip(windows / level)
        across = direction(stripped[:, :, :1]) + np.float32(1e-3)
        for _ in range(5):
            along = direction((level * across).conj().mT @ stripped)
            across = direction(stripped @ along.conj().mT)
        turn = 2 * np.pi * self.constellation.symmetry
        channel = self._mend(level[..., 0] * phasor(unwrapped(across[..., 0]) / turn))[..., None]
        carrier: Complex = phasor(unwrapped(along[:, 0]) / turn)[:, None]
        for _ in range(3):
            points = self.constellation.decide(windows / (channel * carrier))
            gains = windows * points.conj()
            carrier = direction(channel.conj().mT @ gains) + TINY
            channel = gains @ carrier.conj().mT / power(points).sum(axis=2, keepdims=True) + TINY
        return Equalised(windows / (channel * carrier), points, channel, carrier)

    def _mend(self, channel: Complex) -> Complex:
        """The phase can slip by one of the constellation's rotations in a deep fade. Turn what
        lies beyond the deepest so that the channel is smoothest."""
        symmetry, count = self.constellation.symmetry, channel.shape[1]
        beyond = np.arange(count) > np.abs(channel).argmin(axis=1)[:, None]
        turns = phasor(np.arange(symmetry)[:, None, None] / symmetry * beyond)
        tried, lag = shift(channel, mean_frequency(channel)) * turns, max(1, count // 16)
        bends = tried[..., 2 * lag :] - 2 * tried[..., lag:-lag] + tried[..., : -2 * lag]
        return np.asarray(
            channel * turns[power(bends).sum(axis=2).argmin(axis=0), range(len(channel))]
        )

    def profit(self, windows: Samples) -> float:
        """What it saves in describing the middling window, in nats a point."""
        values, points, _, _ = self.equalise(windows)
        saved = -np.log(power(values - points).mean(axis=2) + 1e-4).mean(axis=1)
        fitted = 3 / windows.shape[1] + 3 / windows.shape[2]
        return float(np.median(saved) - fitted - np.log(self.constellation.size))


def acquire(windows: Samples, modulation: str | None = None) -> Multicarrier:
    """The receiver that describes these windows, of unit power, most briefly."""
    windows = windows[:_TRIED_ON]
    if min(windows.shape[1:]) < _FEWEST:
        raise Unsuited(f"a grid needs {_FEWEST} subcarriers and {_FEWEST} symbols to demodulate")
    neighbours = direction(windows[:, 1:] * windows[:, :-1].conj())
    if np.median(np.abs(neighbours.mean(axis=1))) > 0.7:
        raise Unsuited("the grids hold no data: neighbouring subcarriers move together")
    receivers = [Multicarrier(name) for name in ([modulation] if modulation else CONSTELLATIONS)]
    best = max(receivers, key=lambda receiver: receiver.profit(windows))
    if best.profit(windows) < LEAST_PROFIT:
        raise Unsuited("no PSK or QAM constellation fits the grids better than noise would")
    return best


def _departures(points: Complex) -> Complex:
    """The general basis, `(n, terms, subcarriers, symbols)`: the image about a carrier between two
    subcarriers and about one on a subcarrier, the gain, the amplifier's third and fifth orders,
    and what a carrier offset spills from the neighbours."""
    count, mirrored = points.shape[1], points[:, ::-1].conj()
    waveform = fft.ifft(points, 2 * count, axis=1, norm="ortho") * 2**0.5
    level = power(waveform)
    # Laguerre polynomials, which are orthogonal for the Gaussian that many subcarriers sum to.
    orders = [
        fft.fft(waveform * gain, axis=1, norm="ortho")[:, :count] / 2**0.5
        for gain in (level - 2, level**2 / 2 - 3 * level + 3)
    ]
    spilt = np.roll(points, 1, axis=1) - np.roll(points, -1, axis=1)
    return np.stack([mirrored, np.roll(mirrored, 1, axis=1), points, *orders, spilt], axis=1)
