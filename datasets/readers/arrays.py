"""Our array layout in an `.npz` file: `iq`, `device`, and optionally `capture`, `sample_rate`."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.recording import MOST_SAMPLES, Contents, Recording, check_size

Arrays = dict[str, NDArray[Any]]

_MOST_BYTES = 17 * MOST_SAMPLES  # complex128, and room for the other arrays
_NO_LABEL = ("", "-1", "nan")


def read_arrays(path: Path) -> Contents:
    arrays = _load(path)
    for name in ("iq", "device"):
        if name not in arrays:
            raise DataError(f"{path}: has no array {name!r}; it holds {sorted(arrays)}")
    iq = arrays["iq"]
    if iq.dtype.kind != "c" or iq.ndim != 2 or not iq.size:
        raise DataError(
            f"{path}: 'iq' must be complex, of shape (n, samples); "
            f"it is {iq.dtype}, of shape {iq.shape}"
        )
    check_size(path, iq.size)
    arrays.setdefault("capture", np.arange(len(iq)))
    devices, captures = (_column(path, arrays, name) for name in ("device", "capture"))
    with np.errstate(over="ignore"):  # `Recording` names what became infinite
        rows = np.ascontiguousarray(iq, dtype=np.complex64)
    recordings = [
        Recording(
            origin=f"{path}, row {row}",
            device=None if devices[row] in _NO_LABEL else devices[row],
            capture=captures[row],
            samples=samples,
        )
        for row, samples in enumerate(rows)
    ]
    return Contents(recordings, _sample_rate(path, arrays))


def _load(path: Path) -> Arrays:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            assert archive.zip
            size = sum(member.file_size for member in archive.zip.infolist())
            if size <= _MOST_BYTES:
                return {name: np.asarray(archive[name]) for name in archive.files}
    except (zipfile.BadZipFile, zlib.error, EOFError, MemoryError, ValueError) as error:
        if "allow_pickle" in str(error):
            raise DataError(
                f"{path}: holds Python objects, and loading those could run code; "
                "save text with .astype(str), and signals as one complex array"
            ) from error
        raise DataError(f"{path}: truncated, or not an .npz file ({error})") from error
    raise DataError(f"{path}: unpacks to {size:,} bytes, and the limit is {_MOST_BYTES:,}")


def _column(path: Path, arrays: Arrays, name: str) -> list[str]:
    """One text for each row of `iq`. The number 3.0 reads as "3"."""
    values, rows = arrays[name], len(arrays["iq"])
    if values.size != rows or rows not in values.shape:
        raise DataError(
            f"{path}: {name!r} needs one value for each of the {rows:,} rows of 'iq'; "
            f"its shape is {values.shape}"
        )
    if values.dtype.kind == "S":
        values = np.char.decode(values, "utf-8", "backslashreplace")
    texts = [str(value).strip() for value in values.ravel().tolist()]
    return [text.removesuffix(".0") for text in texts] if values.dtype.kind == "f" else texts


def _sample_rate(path: Path, arrays: Arrays) -> float | None:
    if "sample_rate" not in arrays:
        return None
    rates = np.unique(arrays["sample_rate"])
    if rates.dtype.kind not in "iuf" or len(rates) != 1 or not 0 < rates[0] < np.inf:
        raise DataError(f"{path}: 'sample_rate' must be one positive number; it holds {rates[:4]}")
    return float(rates[0])
