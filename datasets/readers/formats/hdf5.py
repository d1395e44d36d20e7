"""HDF5, and MATLAB's v7.3, which is HDF5 with transposed axes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.formats.layout import Arrays, read_layout
from rffbench.datasets.readers.formats.signals import Array
from rffbench.datasets.readers.recording import MOST_RECORDINGS, Recording, check_limit, parsing

_MOST_COMPRESSION = 2000  # twice what gzip makes of zeros
_ATTRIBUTES = ("sample_rate", "center_frequency", "device")


def read_hdf5(path: Path) -> Iterator[Recording]:
    with hdf5_arrays(path) as arrays:
        yield from read_layout(str(path), arrays)


@contextmanager
def hdf5_arrays(path: Path) -> Iterator[Arrays]:
    """The datasets at the top of a file. Links, which can lead to other files, are passed over."""
    import h5py

    with parsing(path, "an HDF5 file"), h5py.File(path, "r", locking=False) as file:
        names = [name for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink)]
        datasets = {name: file[name] for name in names if isinstance(file[name], h5py.Dataset)}
        attributes = {
            name: np.asarray(holder.attrs[name])
            for holder in (file, datasets.get("iq", file))
            for name in _ATTRIBUTES
            if name in holder.attrs
        }
        yield attributes | {name: _array(path, name, dataset) for name, dataset in datasets.items()}


class _Transposed:
    def __init__(self, dataset: Any) -> None:
        self._dataset, self.shape, self.dtype = dataset, dataset.shape[::-1], dataset.dtype

    def __getitem__(self, index: tuple[slice, ...]) -> NDArray[Any]:
        return np.asarray(self._dataset[index[::-1]]).T


def _array(path: Path, name: str, dataset: Any) -> Array | None:
    stored = dataset.id.get_storage_size()
    if dataset.external or dataset.is_virtual:
        raise DataError(f"{path}: {name!r} is stored in other files; copy it into this one")
    if dataset.nbytes > 2**20 + stored * _MOST_COMPRESSION:
        raise DataError(
            f"{path}: truncated: {name!r} claims {dataset.nbytes:,} bytes, and stores {stored:,}"
        )
    if dataset.shape is None or "MATLAB_object_decode" in dataset.attrs:
        return None
    kind = dataset.attrs.get("MATLAB_class")
    if kind in (b"char", "char"):
        return np.array(_matlab_texts(dataset))
    if dataset.dtype.kind == "O":
        check_limit(f"{path}, {name!r}", dataset.size, MOST_RECORDINGS, "values")
        if kind:
            return _matlab_cells(dataset)
        return (
            np.asarray(dataset[()], bytes)
            if dataset.dtype.metadata["vlen"] in (str, bytes)
            else None
        )
    array: Array = _Transposed(dataset) if kind else dataset
    return array


def _matlab_cells(dataset: Any) -> NDArray[np.str_] | None:
    """Only cells of text."""
    cells = [dataset.file[reference] for reference in dataset[()].flat]
    texts = [_matlab_texts(cell) for cell in cells]
    return np.array(texts).ravel() if all(len(text) == 1 for text in texts) else None


def _matlab_texts(dataset: Any) -> list[str]:
    """The rows of a matrix of characters."""
    if dataset.attrs.get("MATLAB_empty"):
        return [""]
    if dataset.attrs.get("MATLAB_class") not in (b"char", "char") or dataset.size > 2**26:
        return []
    return [row.astype("<u2").tobytes().decode("utf-16-le") for row in dataset[()].T]
