"""What every file reader yields."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from math import prod
from pathlib import Path
from typing import Self

import numpy as np

from rffbench.datasets.dataset import DataError
from rffbench.datasets.types import Samples
from rffbench.datasets.windows import SHORTEST_WINDOW

MOST_SAMPLES = 2**36  # of a file, and of a dataset
MOST_RECORDINGS = 2**21  # files and rows
MOST_HELD_BYTES = 17 * 2**28  # of a file whose format can only be read whole
MOST_GRID_VALUES = 2**28


@dataclass(frozen=True, kw_only=True)
class Recording:
    """An unbroken waveform, or a grid. Those of one device and `capture` are one capture.

    It can be read until its reader moves on to the next file.
    """

    origin: str  # the file, and the place in it, for messages
    capture: str
    shape: tuple[int, ...]
    fetch: Callable[[int, int], Samples]  # from a start to a stop along the last axis
    step: float = 0.0  # between two whole-numbered values, where full scale is 1
    sample_rate: float | None = None
    center_frequency: float | None = None
    first: int = 0  # where it starts in its file
    row: int | None = None  # of an array, which is one transmission
    grouped: bool = False  # its capture is one transmission, even with no label
    device: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.shape) == 1 and self.length < SHORTEST_WINDOW:
            raise DataError(
                f"{self.origin}: truncated or empty: it holds {self.length} samples, "
                f"and the least is {SHORTEST_WINDOW}"
            )
        most = MOST_SAMPLES if len(self.shape) == 1 else MOST_GRID_VALUES
        check_limit(self.origin, prod(self.shape), most, "samples")

    @property
    def length(self) -> int:
        return self.shape[-1]

    def read(self, start: int, stop: int) -> Samples:
        with readable(self.origin):
            samples = self.fetch(start, stop)
        if samples.shape[-1] != stop - start:
            raise DataError(f"{self.origin}: truncated before sample {stop:,}")
        if not self.step and not np.isfinite(np.vdot(samples, samples)):
            broken = np.flatnonzero(~np.isfinite(samples))
            what = "NaN or infinite samples" if len(broken) else "samples too large to be real"
            first = broken[0] if len(broken) else np.abs(samples).argmax()
            raise DataError(
                f"{self.origin}: holds {what}, as at index {start + first:,}; "
                "is it damaged, or of another sample type?"
            )
        return samples

    def part(self, start: int, stop: int, origin: str) -> Self:
        return replace(
            self,
            origin=origin,
            shape=(stop - start,),
            fetch=lambda a, b: self.fetch(start + a, start + b),
            first=self.first + start,
        )


def check_limit(origin: Path | str, amount: int, most: int, unit: str) -> None:
    if amount > most:
        raise DataError(f"{origin}: holds {amount:,} {unit}, and the limit is {most:,}")


@contextmanager
def readable(origin: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise DataError(f"{error.filename or origin}: cannot be read: {cause}") from error


@contextmanager
def parsing(origin: Path | str, kind: str) -> Iterator[None]:
    """Around a library that parses a file: on a damaged one, it may raise anything at all."""
    try:
        yield
    except (DataError, PermissionError, FileNotFoundError, ImportError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        raise DataError(f"{origin}: truncated, or not {kind} ({cause})") from error
