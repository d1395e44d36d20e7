"""NumPy's `.npy` and `.npz`. Nothing is unpickled."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.readers.formats.layout import read_layout
from rffbench.datasets.readers.recording import MOST_HELD_BYTES, Recording, check_limit, parsing


class NpyArray:
    """Mapped anew for each read, so that the pages of a large file do not pile up in memory."""

    def __init__(self, path: Path) -> None:
        self._path = path
        mapped = self._mapped()
        self.shape, self.dtype = mapped.shape, mapped.dtype

    def __getitem__(self, index: tuple[slice, ...]) -> NDArray[Any]:
        return np.array(self._mapped()[index])

    def _mapped(self) -> NDArray[Any]:
        with parsing(self._path, "an .npy file of plain numbers"):
            mapped: NDArray[Any] = np.lib.format.open_memmap(self._path, "r")
        return mapped


def read_npy(path: Path) -> Iterator[Recording]:
    return read_layout(str(path), {"iq": NpyArray(path)})


def read_npz(path: Path) -> Iterator[Recording]:
    with (
        path.open("rb") as file,
        parsing(path, "an .npz file"),
        np.lib.npyio.NpzFile(file, allow_pickle=False) as archive,
    ):
        assert archive.zip
        size = sum(member.file_size for member in archive.zip.infolist())
        check_limit(path, size, MOST_HELD_BYTES, "bytes when unpacked")
        arrays = {name: _member(archive, name) for name in archive.files}
    return read_layout(str(path), arrays)


def _member(archive: np.lib.npyio.NpzFile, name: str) -> NDArray[Any] | None:
    try:
        return np.asarray(archive[name])
    except ValueError as error:
        if "allow_pickle" in str(error):
            return None
        raise
