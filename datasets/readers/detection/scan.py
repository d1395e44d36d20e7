"""Read a recording once, and say where its transmissions and their windows lie."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rffbench.datasets.dataset import DataError
from rffbench.datasets.preprocessing import Noisiness, Preprocessing
from rffbench.datasets.readers.detection.bursts import brief_noisiness, find_pulses, joined
from rffbench.datasets.readers.detection.levels import Observer, edges
from rffbench.datasets.readers.detection.stream import CHUNK, Stream
from rffbench.datasets.readers.recording import Recording
from rffbench.datasets.types import Indices, Samples
from rffbench.datasets.windows import cut

_SHORTEST_SHARE = 1 / 8  # of a window


@dataclass(frozen=True, slots=True)
class Span:
    """A transmission, in samples of its stream."""

    start: int
    stop: int
    windows: Indices  # where each starts


def scan(
    recording: Recording, stream: Stream, how: Preprocessing, observe: Observer = lambda _: None
) -> tuple[list[Span], Noisiness]:
    """Its transmissions, and how much they look like noise."""
    _check_shape(recording, stream, how.shape)
    length, detects = how.shape[-1], how.bursts and len(how.shape) == 1
    if detects and stream.length > max(length, stream.block):
        pulses, noise = find_pulses(stream, how, observe)
        # A row of an array is one transmission already.
        gap = how.gap if recording.row is None else stream.length
        spans = [
            Span(start, stop, _on_pulses(pulses[first:last], stream, length))
            for start, stop in joined(pulses, gap).tolist()
            for first, last in [pulses[:, 0].searchsorted([start, stop])]
        ]
    else:
        windows = _not_zeros(stream, length, observe)
        spans = [Span(0, stream.length, windows)] if len(windows) else []
        noise = brief_noisiness(stream, how) if detects else Noisiness.NONE
    if how.overlap:
        spans = [_overlapping(span, length, how.capture_windows) for span in spans]
    return spans, noise


def windows_at(stream: Stream, starts: Indices, length: int) -> Samples:
    if stream.length < length:
        return cut(stream.read(0, stream.length), length)
    return stream.gather(starts, length)


def _check_shape(recording: Recording, stream: Stream, window: tuple[int, ...]) -> None:
    if recording.shape[:-1] != window[:-1] or (len(window) > 1 and stream.length < window[-1]):
        raise DataError(
            f"{recording.origin}: its shape is {recording.shape}, "
            f"which cannot be cut into windows of {window}"
        )
    if stream.length < window[-1] * _SHORTEST_SHARE:
        raise DataError(
            f"{recording.origin}: truncated: it holds {stream.length} samples, "
            f"under an eighth of a window of {window[-1]}"
        )


def _on_pulses(pulses: Indices, stream: Stream, length: int) -> Indices:
    """Windows start where a pulse does, so they do not depend on where the recording started.

    They do not overlap. What is left of a pulse after its last whole window is dropped.
    """
    lead, last = min(stream.block, length // 8), stream.length - length  # room for the turn-on
    starts: list[int] = []
    free = 0
    for start, stop in pulses.tolist():
        begin = max(start - lead, free)
        count = max((stop - begin) // length, int(start >= free))
        if count and begin <= last:
            free = begin + count * length
            starts += range(begin, free, length)
    return np.array(starts or [last], np.int64)


def _not_zeros(stream: Stream, length: int, observe: Observer) -> Indices:
    starts = []
    for begin, end in pairwise(edges(0, stream.length, CHUNK, length)):
        observe(samples := stream.read(begin, end))
        windows = cut(samples, length)
        starts.append(
            begin + length * np.flatnonzero(windows.reshape(len(windows), -1).any(axis=1))
        )
    return np.concatenate(starts)


def _overlapping(span: Span, length: int, count: int) -> Span:
    first = int(span.windows[0])
    starts = np.linspace(first, max(first, span.stop - length), count).astype(np.int64)
    return Span(span.start, span.stop, np.unique(starts))
