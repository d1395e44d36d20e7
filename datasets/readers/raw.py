"""Headerless files of interleaved little-endian I and Q, typed by their extension."""

from pathlib import Path

import numpy as np

from rffbench.datasets.dataset import DataError
from rffbench.datasets.types import Samples

# The type of one component, and the value that means zero.
_FORMATS = {
    ".cu8": ("u1", 127.5),
    ".cs8": ("i1", 0.0),
    ".sc16": ("<i2", 0.0),
    ".cs16": ("<i2", 0.0),
    ".cf32": ("<f4", 0.0),
    ".fc32": ("<f4", 0.0),
    ".cfile": ("<f4", 0.0),
}
EXTENSIONS = tuple(_FORMATS)


def count_samples(path: Path) -> int:
    component, _ = _FORMATS[path.suffix.lower()]
    size, width = path.stat().st_size, 2 * np.dtype(component).itemsize
    if size % width:
        raise DataError(
            f"{path}: truncated: {size:,} bytes is not a whole number of {width}-byte samples"
        )
    return size // width


def read_raw(path: Path) -> Samples:
    component, zero = _FORMATS[path.suffix.lower()]
    components = np.fromfile(path, component, 2 * count_samples(path)).astype(np.float32)
    components -= zero
    return components.view(np.complex64)
