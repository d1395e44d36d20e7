"""Shift a recording to the channel, filter it, and resample it."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial
from math import ceil

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.dataset import DataError
from rffbench.datasets.preprocessing import Preprocessing
from rffbench.datasets.readers.detection.levels import blocks_of, dc_offset
from rffbench.datasets.readers.detection.stream import CHUNK, Stream
from rffbench.datasets.readers.recording import Recording
from rffbench.datasets.types import Samples

_MOST_RATIO = 1000  # between two rates, and between a rate and a bandwidth
_LONGEST_PERIOD = 5000  # samples, after which the grids of two rates meet again
_LOBES = 12  # of the filter, on each side

Read = Callable[[int, int], Samples]


def tune(recording: Recording, to: Preprocessing) -> Stream:
    rate, shift = recording.sample_rate or to.recorded_rate, to.offset
    if to.center_frequency and recording.center_frequency:
        shift += to.center_frequency - recording.center_frequency
    if not shift and not to.bandwidth and to.sample_rate in (None, rate):
        return Stream(length=recording.length, read=recording.read, step=recording.step)
    if len(recording.shape) > 1:
        raise DataError(f"{recording.origin}: is a grid, which cannot be resampled or retuned")
    if rate is None:
        raise DataError(
            f"{recording.origin}: does not say its sample rate, which resampling or tuning needs; "
            "give it with --set dataset.sample_rate=…"
        )
    wanted = to.sample_rate or rate
    band = min(rate, wanted, to.bandwidth or rate)
    _check_band(recording, rate, wanted, shift, to)
    ratio = rate_ratio(rate, wanted)
    read = _shifted(recording, shift / rate, keeps_dc=not to.offset) if shift else recording.read
    if ratio != 1 or band < rate:
        read = partial(_filtered, read, recording.length, ratio, band / rate)
    return Stream(
        length=max(1, int(recording.length * ratio)),
        read=read,
        ratio=ratio,
        occupied=band / wanted,
        step=recording.step * band / rate,
    )


def rate_ratio(rate: float, wanted: float) -> Fraction:
    slower, faster = sorted((rate, wanted))
    ratio = max(Fraction(slower / faster), Fraction(1, _MOST_RATIO))
    ratio = ratio.limit_denominator(_LONGEST_PERIOD)
    return ratio if wanted <= rate else 1 / ratio


def _check_band(
    recording: Recording, rate: float, wanted: float, shift: float, to: Preprocessing
) -> None:
    # With no channel named, the signals are taken to lie in the middle half of the band.
    width = to.bandwidth or min(to.recorded_rate or rate, wanted) / 2
    if abs(shift) + width / 2 > rate / 2:
        middle = recording.center_frequency or 0
        raise DataError(
            f"{recording.origin}: covers {middle - rate / 2:,.0f} to {middle + rate / 2:,.0f} Hz, "
            f"and the signals are wanted from {middle + shift - width / 2:,.0f} "
            f"to {middle + shift + width / 2:,.0f} Hz"
        )
    if max(rate, wanted) > _MOST_RATIO * min(rate, wanted, to.bandwidth or rate):
        raise DataError(
            f"{recording.origin}: its rate of {rate:,.10g} Hz, the rate of {wanted:,.10g} Hz and "
            f"any bandwidth must be within a factor of {_MOST_RATIO:,}"
        )


def _shifted(recording: Recording, cycles_a_sample: float, keeps_dc: bool) -> Read:
    """With `keeps_dc`, it looks as if the receiver had been tuned there."""
    # The receiver's DC offset would become a tone, and pass for a signal.
    dc = dc_offset(blocks_of(recording.read(0, min(recording.length, CHUNK)), 32))

    def turn(samples: NDArray[np.int64]) -> Samples:
        return np.exp(-2j * np.pi * (cycles_a_sample * samples % 1)).astype(np.complex64)

    def read(start: int, stop: int) -> Samples:
        # Two short exponentials and their outer product, in place of one long exponential.
        phasors = np.outer(turn(np.arange(start, stop, 256)), turn(np.arange(256))).ravel()
        return (recording.read(start, stop) - dc) * phasors[: stop - start] + dc * keeps_dc

    return read


def _filtered(
    read: Read, length: int, ratio: Fraction, band: float, start: int, stop: int
) -> Samples:
    """The same samples as filtering the whole recording would give."""
    from scipy.signal import oaconvolve, resample_poly

    up, down = ratio.numerator, ratio.denominator
    taps = _low_pass(band / up)
    margin = ceil(len(taps) / 2 / (up * down))  # in periods, of `down` samples in and `up` out
    pieces, step = [], max(up, 4 * CHUNK * up // down)
    for begin in range(start, stop, step):
        end = min(stop, begin + step)
        period = max(0, begin // up - margin)
        samples = read(period * down, min(length, (ceil(end / up) + margin) * down))
        if ratio == 1:
            passed = oaconvolve(samples, taps, "same")
        else:
            passed = resample_poly(samples, up, down, window=taps)
        pieces.append(passed[begin - period * up : end - period * up])
    return np.concatenate(pieces, dtype=np.complex64)


@lru_cache(8)
def _low_pass(band: float) -> NDArray[np.float32]:
    from scipy.signal import firwin

    return firwin(2 * ceil(_LOBES / band) + 1, band, window=("kaiser", 7.0)).astype(np.float32)
