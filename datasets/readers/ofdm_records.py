"""The files of the OFDM paper, section 3.1."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from rffbench.datasets import lte
from rffbench.datasets.dataset import DataError, Dataset
from rffbench.datasets.grids import GridSource
from rffbench.datasets.readers.catalogue import catalogue
from rffbench.datasets.readers.folder import list_captures
from rffbench.datasets.readers.recording import Contents, Recording, check_size, readable
from rffbench.datasets.types import Samples, Signal

FILE_BYTES = lte.SUBFRAMES * (1 + lte.SYMBOLS * lte.SUBCARRIERS * 2)

# The paper names no extension, so any file is a capture unless it is plainly something else.
_STRAY = (".txt", ".md", ".csv", ".json", ".pdf", ".png", ".jpg", ".ini", ".db", ".log", ".zip")


@dataclass(frozen=True, kw_only=True)
class OfdmRecords(GridSource):
    """The OFDM paper's 302,500-byte files, in a sub-folder for each device."""

    path: str = field(metadata={"help": "The folder"})
    signed: bool = field(default=True, metadata={"help": "Unsigned bytes have their zero at 128"})
    slot_byte: Literal["first", "last"] = field(
        default="first", metadata={"help": "Where each record has its slot number"}
    )

    def open(self) -> Dataset:
        root = Path(self.path)
        with readable(root):
            listing = list_captures(root, _is_capture, f"of {FILE_BYTES:,} bytes")
            check_size(root, len(listing.devices) * lte.GRID[0] * lte.GRID[1])
            recordings = [
                Recording(
                    origin=str(path), device=device, capture=str(path), samples=self._read(path)
                )
                for path, device in listing.devices.items()
            ]
        signal = Signal(shape=self.grid_window(lte.GRID))
        return catalogue(root, Contents(recordings, notes=listing.notes), signal)

    def _read(self, path: Path) -> Samples:
        if (size := path.stat().st_size) != FILE_BYTES:
            raise DataError(f"{path}: has {size:,} bytes, and a capture has {FILE_BYTES:,}")
        records = np.fromfile(path, np.uint8).reshape(lte.SUBFRAMES, -1)
        values = records[:, 1:] if self.slot_byte == "first" else records[:, :-1]
        signed = (values if self.signed else values - np.uint8(128)).astype(np.int8)
        return lte.data_grid(signed.reshape(lte.SUBFRAMES, lte.SYMBOLS, lte.SUBCARRIERS, 2))


def _is_capture(path: Path) -> bool:
    stray = path.suffix.lower() in _STRAY or path.name.upper() in ("README", "LICENSE")
    return not stray or path.stat().st_size == FILE_BYTES
