"""Fetch the windows that were kept, and measure them before they are scaled."""

from collections import defaultdict
from math import prod
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.dataset import DataError
from rffbench.datasets.preprocessing import Preprocessing
from rffbench.datasets.readers.captures import Capture, Part
from rffbench.datasets.readers.detection.scan import windows_at
from rffbench.datasets.readers.detection.stream import Stream
from rffbench.datasets.readers.detection.tuning import tune
from rffbench.datasets.readers.recording import Recording
from rffbench.datasets.readers.source import Source
from rffbench.datasets.types import Indices, Samples
from rffbench.datasets.windows import unit_power

_AT_ONCE = 2**21  # samples
_FINE = 500  # steps: a signal this strong meets its own peak twice only by clipping


def gather(
    source: Source, captures: list[Capture], how: Preprocessing
) -> tuple[Samples, NDArray[np.float64], NDArray[np.float64]]:
    """All windows, capture after capture; and each capture's mean power and share of clipping."""
    wanted: dict[Path, dict[int, list[tuple[int, int, Part]]]] = defaultdict(dict)
    total = 0
    for number, capture in enumerate(captures):
        for part in capture.parts:
            of_file = wanted[part.finding.file]
            of_file.setdefault(part.finding.place, []).append((number, total, part))
            total += len(part.starts)
    windows = np.empty((total, *how.shape), np.complex64)
    power, clipped = np.zeros((2, len(captures)))
    length, step = how.shape[-1], max(1, _AT_ONCE // prod(how.shape))
    for file, places in wanted.items():
        for place, recording in enumerate(source.read(file)):
            if (
                place not in places
                or recording.shape != places[place][0][2].finding.recording.shape
            ):
                continue
            stream = tune(recording, how)
            for number, first, part in places.pop(place):
                for done in range(0, len(part.starts), step):
                    starts = part.starts[done : done + step]
                    taken = windows_at(stream, starts, length)
                    windows[first + done :][: len(taken)] = unit_power(taken)
                    power[number] += np.vdot(taken, taken).real
                    if stream.read != recording.read:  # filters round a clipped signal off
                        taken = _as_recorded(recording, stream, starts, length)
                    clipped[number] += len(starts) * _clipped(taken, recording.step)
        if places:
            raise DataError(f"{file}: changed while it was read")
    counts = np.array([len(capture) or np.nan for capture in captures])
    return windows, power / counts / prod(how.shape), clipped / counts


def _as_recorded(recording: Recording, stream: Stream, starts: Indices, length: int) -> Samples:
    length = min(max(1, stream.recorded(length)), length, recording.length)
    firsts = [min(stream.recorded(start), recording.length - length) for start in starts.tolist()]
    return Stream(length=recording.length, read=recording.read).gather(np.array(firsts), length)


def _clipped(samples: Samples, step: float) -> float:
    """The share at full scale, or at a peak of their own: 12 bits often come stored in 16."""
    size = np.maximum(np.abs(samples.real), np.abs(samples.imag))
    rail = size.max() if size.max() > _FINE * step else 1 - 1.5 * step
    hits = np.count_nonzero(size >= rail)
    return hits / size.size if hits > 1 else 0.0
