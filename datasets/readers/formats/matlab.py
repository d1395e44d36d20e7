"""MATLAB's `.mat`."""

from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.readers.formats.hdf5 import read_hdf5
from rffbench.datasets.readers.formats.layout import read_layout
from rffbench.datasets.readers.recording import MOST_HELD_BYTES, Recording, check_limit, parsing

_HDF5_VERSION = 2
_UNREAD = ("struct", "object", "function", "opaque", "sparse", "unknown")


def read_matlab(path: Path) -> Iterator[Recording]:
    from scipy.io.matlab import loadmat, matfile_version, whosmat

    with parsing(path, "a MAT file"):
        if matfile_version(path)[0] == _HDF5_VERSION:
            return read_hdf5(path)
        variables = whosmat(path)
        size = 16 * sum(prod(shape) for _, shape, _ in variables)
        check_limit(path, size, MOST_HELD_BYTES, "bytes when unpacked")
        plain = [name for name, _, kind in variables if kind not in _UNREAD]
        loaded: dict[str, Any] = dict(loadmat(path, variable_names=plain))
    names = [name for name, _, _ in variables if not name.startswith("__")]
    return read_layout(str(path), {name: _array(loaded.get(name)) for name in names})


def _array(values: NDArray[Any] | None) -> NDArray[Any] | None:
    """A cell array is read if each cell holds one text or number, or nothing."""
    if values is None or values.dtype.kind != "O":
        return values
    if any(np.size(cell) > 1 for cell in values.flat):
        return None
    return np.array([str(cell.item()) if np.size(cell) else "" for cell in values.flat])
