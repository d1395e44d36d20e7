"""The transmissions in a file or an array, cut as a model's training captures were."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.preprocessing import Preprocessing
from rffbench.datasets.readers.detection.scan import scan, windows_at
from rffbench.datasets.readers.detection.tuning import tune
from rffbench.datasets.readers.formats.layout import read_layout
from rffbench.datasets.readers.formats.opening import open_file, told
from rffbench.datasets.readers.recording import Recording
from rffbench.datasets.types import Samples
from rffbench.datasets.windows import evenly, unit_power


@dataclass(frozen=True, kw_only=True)
class Transmission:
    """Its place is counted as it was recorded: in its file, or in its row of an array."""

    row: int | None
    first: int
    samples: int
    sample_rate: float | None
    windows: Samples  # at least one

    @property
    def start(self) -> float | None:
        """In seconds, where the rate is known."""
        return self.first / self.sample_rate if self.sample_rate else None

    @property
    def duration(self) -> float | None:
        return self.samples / self.sample_rate if self.sample_rate else None


def transmissions(
    signal: Path | str | NDArray[Any],
    how: Preprocessing,
    *,
    dtype: str | None = None,
    sample_rate: float | None = None,
    center_frequency: float | None = None,
) -> Iterator[Transmission]:
    """Another rate or tuning is converted, and refused where it does not cover the channel.

    An array is read as an `.npy` file would be, or as one grid. The keywords describe a signal that
    does not say; without them, it is taken to be recorded as the training captures were.
    """
    if isinstance(signal, np.ndarray):
        is_one_grid = len(how.shape) == 2 == signal.ndim
        recordings = read_layout("the array", {"iq": signal[None] if is_one_grid else signal})
    else:
        recordings = open_file(Path(signal), dtype or how.dtype)
    described = (told(recording, sample_rate, center_frequency) for recording in recordings)
    for capture, members in groupby(described, lambda each: each.grouped and each.capture):
        found = (each for recording in members for each in _found(recording, how))
        yield from _as_one(found, how) if capture else found


def _found(recording: Recording, how: Preprocessing) -> Iterator[Transmission]:
    stream = tune(recording, how).held()
    spans, noisiness = scan(recording, stream, how)
    for span in spans if noisiness <= how.noisiness else []:
        start, stop = stream.recorded(span.start), stream.recorded(span.stop)
        starts = evenly(span.windows, how.capture_windows)
        yield Transmission(
            row=recording.row,
            first=recording.first + start,
            samples=stop - start,
            sample_rate=recording.sample_rate or how.recorded_rate,
            windows=unit_power(windows_at(stream, starts, how.shape[-1])),
        )


def _as_one(found: Iterable[Transmission], how: Preprocessing) -> Iterator[Transmission]:
    if rows := list(found):
        windows = np.concatenate([row.windows for row in rows])
        windows = windows[evenly(np.arange(len(windows)), how.capture_windows)]
        yield replace(rows[0], samples=sum(row.samples for row in rows), windows=windows)
