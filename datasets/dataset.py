"""What every simulator and reader provides."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.inventory import Inventory
from rffbench.datasets.preprocessing import Preprocessing
from rffbench.datasets.types import Indices, Samples, Signal

Column = NDArray[np.str_]  # a text for each capture, such as its day or site


class DataError(ValueError):
    """The data cannot be used as asked. The message names the file or device, and the cause."""


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A catalogue of captures, numbered from 0, whose windows are fetched on demand."""

    devices: tuple[str, ...]
    owners: Indices  # each capture's index into `devices`, or NO_DEVICE
    signal: Signal
    # (captures, seed) -> one (n, *signal.shape) array a capture. Only simulators use the seed.
    windows: Callable[[Indices, int], list[Samples]]
    # In place of `windows` on the validation and test sides, where they are received otherwise.
    scored_windows: Callable[[Indices, int], list[Samples]] | None = None
    # (captures, seed) -> (n, devices): each scored window's probabilities, given the true model.
    oracle: Callable[[Indices, int], NDArray[np.float32]] | None = None
    columns: dict[str, Column] = field(default_factory=dict)
    digest: str = ""  # of the content of files; a simulator's code and settings fix its own
    simulated: bool = False
    default_unlabeled: int | None = None  # captures a device; None is the rest
    silence: float = 0.0  # share of the windows that was dropped
    notes: tuple[str, ...] = ()
    split_by: str | None = None  # the column to split by, unless the user names one
    test_on: tuple[str, ...] = ()  # its values to test on; with none, the seed draws them
    # Of each capture, where known. 0 is a labelled capture in which no burst was found.
    window_counts: Indices | None = None
    preprocessing: Preprocessing | None = None  # of files
    inventory: Inventory | None = None  # of files
