"""What reading the files showed, beyond their windows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.types import Indices


@dataclass(frozen=True, kw_only=True)
class CaptureFacts:
    """One value for each capture. A number that is unknown is NaN."""

    path: NDArray[np.object_]  # of its first file, as text
    origin: NDArray[np.object_]  # that, and the place in the file
    samples: Indices  # as recorded, with silence; of a grid, its symbols
    sample_rate: NDArray[np.float64]  # as recorded
    center_frequency: NDArray[np.float64]
    transmissions: Indices
    power_db: NDArray[np.float64]  # of its windows before scaling, over full scale
    clipped: NDArray[np.float64]  # share of the samples of its windows
    silence: NDArray[np.float64]  # share of the windows that it has room for
    stretch: NDArray[np.bool_]  # other captures come from the same recording

    def __getitem__(self, captures: Indices) -> "CaptureFacts":
        return CaptureFacts(**{name: values[captures] for name, values in vars(self).items()})


@dataclass(frozen=True, kw_only=True)
class Inventory:
    captures: CaptureFacts
    ignored: tuple[str, ...]  # files that are no captures
    duplicates: tuple[tuple[str, str], ...]  # each copy that was left out, and what it copies
