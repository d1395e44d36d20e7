"""Tell a receiver's noise from a signal where loudness cannot: by what the samples look like.

Noise is Gaussian, fills most of the band evenly, and never repeats itself.
"""

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.preprocessing import Noisiness
from rffbench.datasets.readers.detection.levels import blocks_of, dc_offset, quantile
from rffbench.datasets.readers.detection.stream import Stream
from rffbench.datasets.types import Indices, Samples
from rffbench.datasets.windows import evenly

_PROBES = 128  # blocks
_PIECES, _PIECE_BLOCKS = 8, 256  # of a longer look
_ROLL_OFF = 0.3  # of the band, in which a receiver's filters may weaken its noise
_UNEVEN = 1.5  # the mean of a spectrum of noise, over its level short of that roll-off
_LEAST_KURTOSIS = 1.65  # noise has 2, QAM under 1.4, and a steady envelope 1
_LEAST_ECHO = 0.04  # a cyclic prefix gives its share of the symbol: 0.07 in LTE, 0.2 in WiFi
_MOST_UNLIKE = 0.6  # between the kurtoses of one signal, weak and strong
_LEAST_OVERLAP = 0.7  # of two spectra of one signal


def probe(stream: Stream, blocks: Indices) -> Samples:
    """A sample of the blocks with these numbers."""
    return stream.gather(evenly(blocks, _PROBES) * stream.block, stream.block)


def are_noise(stream: Stream, blocks: Samples) -> bool:
    """Whether blocks, which need not adjoin, are Gaussian and flat in spectrum."""
    centred = blocks - dc_offset(blocks)
    return are_gaussian(stream, centred) and _are_flat(stream, centred)


def noisiness(stream: Stream, start: int, stop: int) -> Noisiness:
    """Of an unbroken span, in which OFDM also shows by its cyclic prefix."""
    if stop - start < 2 * stream.block:
        return Noisiness.NONE  # too short to tell
    length = min(stop - start, _PIECE_BLOCKS * stream.block)
    pieces = stream.gather(evenly(np.arange(start, stop - length + 1, length), _PIECES), length)
    pieces = pieces - pieces.mean(axis=1, keepdims=True)
    if not are_gaussian(stream, blocks := blocks_of(pieces, stream.block)):
        return Noisiness.NONE
    is_white = _are_flat(stream, blocks) and not _echoes(stream, pieces)
    return Noisiness.WHITE if is_white else Noisiness.SHAPED


def are_alike(stream: Stream, these: Samples, those: Samples) -> bool:
    """Whether two sets of blocks have one spectrum and one kind of envelope, at any power."""
    dc = dc_offset(these)
    first, second = (_levelled(blocks - dc) for blocks in (these, those))
    if not len(first) or not len(second):
        return False
    overlap = np.minimum(_spectrum(stream, first), _spectrum(stream, second)).sum()
    unlike = abs(np.mean(np.abs(first) ** 4) - np.mean(np.abs(second) ** 4))
    return bool(overlap > _LEAST_OVERLAP and unlike < _MOST_UNLIKE)


def are_gaussian(stream: Stream, blocks: Samples) -> bool:
    if not len(even := _levelled(blocks)):
        return True
    # Noise that stirs only a converter's last bit has a steady envelope too.
    is_coarse = np.mean(np.abs(blocks) ** 2) < 2 * stream.step**2
    kurtosis = np.mean(np.abs(even) ** 4)
    return bool(is_coarse or kurtosis > _LEAST_KURTOSIS - 0.4 / len(even) ** 0.5)


def _are_flat(stream: Stream, blocks: Samples) -> bool:
    if not len(even := _levelled(blocks)):
        return True
    spectrum, chance = _spectrum(stream, even), 1 + 2.5 / len(even) ** 0.5
    return bool(spectrum.mean() <= _UNEVEN * chance * quantile(spectrum, _ROLL_OFF))


def _levelled(rows: Samples) -> Samples:
    power = np.mean(np.abs(rows) ** 2, axis=1)
    levelled: Samples = rows[power > 0] / np.sqrt(power[power > 0, None])
    return levelled


def _spectrum(stream: Stream, blocks: Samples) -> NDArray[np.float32]:
    """The share of the power in each bin of the occupied band."""
    size = blocks.shape[1]
    power = np.mean(np.abs(np.fft.fft(blocks * np.hanning(size).astype(np.float32))) ** 2, axis=0)
    inside: NDArray[np.float32] = power[np.abs(np.fft.fftfreq(size)) <= stream.occupied / 2]
    return inside / max(inside.sum(), np.finfo(np.float32).tiny)


def _echoes(stream: Stream, pieces: Samples) -> bool:
    """Whether one lag stands out of the autocorrelation. A receiver's spur raises them all."""
    pieces, length = _levelled(pieces), pieces.shape[1]
    if not len(pieces):
        return False
    power = np.sum(np.abs(np.fft.fft(pieces, 2 * length)) ** 2, axis=0)
    lags = np.abs(np.fft.ifft(power))[stream.block // 2 : length // 2 + 1] / pieces.size
    chance = 3.5 / (pieces.size * stream.occupied) ** 0.5
    return bool(lags.max() > 2 * quantile(lags, 0.5) + max(chance, _LEAST_ECHO))
