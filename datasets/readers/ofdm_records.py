"""The files of the OFDM paper, section 3.1."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from rffbench.datasets import lte
from rffbench.datasets.dataset import DataError
from rffbench.datasets.grids import GridSource
from rffbench.datasets.preprocessing import Preprocessing
from rffbench.datasets.readers.folder import folder_source
from rffbench.datasets.readers.listing import Listing, is_hidden, walk
from rffbench.datasets.readers.reader import Reader
from rffbench.datasets.readers.recording import Recording, readable
from rffbench.datasets.readers.source import Source
from rffbench.datasets.readers.survey import Survey
from rffbench.datasets.types import Samples

FILE_BYTES = lte.SUBFRAMES * (1 + lte.SYMBOLS * lte.SUBCARRIERS * 2)
_STEP = 2**-7

# The paper names no extension, so any file is a capture unless it is plainly something else.
_STRAY = (".txt", ".md", ".csv", ".json", ".pdf", ".png", ".jpg", ".ini", ".db", ".log", ".zip")


@dataclass(frozen=True, kw_only=True)
class OfdmRecords(GridSource, Reader):
    """The OFDM paper's 302,500-byte files, in a sub-folder for each device."""

    path: str = field(metadata={"help": "The folder"})
    signed: bool = field(default=True, metadata={"help": "Unsigned bytes have their zero at 128"})
    slot_byte: Literal["first", "last"] = field(
        default="first", metadata={"help": "Where each record has its slot number"}
    )

    def source(self) -> Source:
        with readable(root := Path(self.path)):
            files = {file: _is_capture(file) for file in walk(root)}
            captures = [file for file, is_capture in files.items() if is_capture]
            ignored = [file for file, is_capture in files.items() if not is_capture]
            listing, wanted = Listing(captures, [], ignored), f"files of {FILE_BYTES:,} bytes"
            return folder_source(root, listing, self._open, wanted, "folders")

    def preprocessing(self, found: Survey) -> Preprocessing:
        return replace(super().preprocessing(found), shape=self.grid_window(lte.GRID))

    def _open(self, path: Path) -> Iterator[Recording]:
        if (size := path.stat().st_size) != FILE_BYTES:
            raise DataError(f"{path}: has {size:,} bytes, and a capture has {FILE_BYTES:,}")
        yield Recording(
            origin=str(path),
            capture=str(path),
            shape=lte.GRID,
            fetch=lambda start, stop: self._read(path)[:, start:stop] * np.float32(_STEP),
            step=_STEP,
        )

    def _read(self, path: Path) -> Samples:
        records = np.fromfile(path, np.uint8).reshape(lte.SUBFRAMES, -1)
        values = records[:, 1:] if self.slot_byte == "first" else records[:, :-1]
        signed = (values if self.signed else values - np.uint8(128)).astype(np.int8)
        return lte.data_grid(signed.reshape(lte.SUBFRAMES, lte.SYMBOLS, lte.SUBCARRIERS, 2))


def _is_capture(path: Path) -> bool:
    stray = path.suffix.lower() in _STRAY or path.name.upper() in ("README", "LICENSE")
    return not is_hidden(path) and (not stray or path.stat().st_size == FILE_BYTES)
