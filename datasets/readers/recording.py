"""What every file reader yields."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from rffbench.datasets.dataset import DataError
from rffbench.datasets.types import Samples
from rffbench.datasets.windows import SHORTEST_WINDOW

# Files are held in memory, at 8 bytes a sample, by the command and by each worker.
MOST_SAMPLES = 2**28


@dataclass(frozen=True, kw_only=True)
class Recording:
    """An unbroken waveform, or a grid. Those of one device and `capture` are one capture."""

    origin: str  # the file, and the row within it, for messages
    device: str | None
    capture: str
    samples: Samples
    columns: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.samples.ndim == 1 and len(self.samples) < SHORTEST_WINDOW:
            raise DataError(
                f"{self.origin}: truncated or empty: it holds {len(self.samples)} samples, "
                f"and the least is {SHORTEST_WINDOW}"
            )
        broken = np.flatnonzero(~np.isfinite(self.samples))
        if len(broken):
            raise DataError(
                f"{self.origin}: holds NaN or infinite samples ({len(broken):,} of them, "
                f"the first at index {broken[0]:,})"
            )


@dataclass(frozen=True)
class Contents:
    """All that a file or folder holds."""

    recordings: list[Recording]
    sample_rate: float | None = None
    notes: tuple[str, ...] = ()


def check_size(path: Path, samples: int) -> None:
    if samples > MOST_SAMPLES:
        raise DataError(f"{path}: holds {samples:,} samples, and the limit is {MOST_SAMPLES:,}")


@contextmanager
def readable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(f"{error.filename or path}: cannot be read: {error.strerror}") from error
