"""Shen et al.'s LoRa preambles: HDF5 with `data`, all I and then all Q, and `label`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.formats.hdf5 import hdf5_arrays
from rffbench.datasets.readers.formats.layout import read_layout
from rffbench.datasets.readers.formats.signals import Array
from rffbench.datasets.readers.public.public_set import PublicSet
from rffbench.datasets.readers.recording import Recording
from rffbench.datasets.readers.source import Source


@dataclass(frozen=True, kw_only=True)
class LoRa(PublicSet):
    """One HDF5 file of Shen et al.'s LoRa preambles."""

    download = "LoRa_RFFI.zip from https://ieee-dataport.org/open-access/lorarffidataset"

    def source_among(self, root: Path, files: list[Path]) -> Source:
        file = self.sole(root, files, (".h5", ".hdf5"))
        return Source(origin=file, files=[file], read=_packets)


class _Halves:
    """`(n, 2 * samples)` as `(n, 2, samples)`."""

    def __init__(self, data: Array) -> None:
        self._data, self.dtype = data, data.dtype
        self.shape = (data.shape[0], 2, data.shape[1] // 2)

    def __getitem__(self, index: tuple[slice, ...]) -> NDArray[Any]:
        return self._data[index[:1]].reshape(-1, *self.shape[1:])[:, *index[1:]]


def _packets(file: Path) -> Iterator[Recording]:
    with hdf5_arrays(file) as arrays:
        data, labels = arrays.get("data"), arrays.get("label")
        if data is None or labels is None or len(data.shape) != 2 or data.shape[1] % 2:
            raise DataError(
                f"{file}: needs 'data' of (n, 2 × samples) and 'label'; it holds {sorted(arrays)}"
            )
        yield from read_layout(str(file), {"iq": _Halves(data), "device": labels})
