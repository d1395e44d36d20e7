"""Our layout in an `.npz` file: `iq`, `device`, and maybe `capture`, `sample_rate` and columns."""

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
_MISSING = ("nan", "NaT", "None", "<NA>")  # as NumPy and pandas spell it
_BLANK = ("", "-1")
_LAYOUT = ("iq", "device", "capture", "sample_rate")


def read_arrays(path: Path) -> Contents:
    arrays, pickled = _load(path)
    for name in ("iq", "device"):
        if name not in arrays:
            raise DataError(f"{path}: has no array {name!r}; it holds {sorted(arrays)}")
    iq = arrays["iq"]
    if iq.dtype.kind != "c" or iq.ndim not in (2, 3) or not iq.size:
        raise DataError(
            f"{path}: 'iq' must be complex, of shape (n, samples) or (n, subcarriers, symbols); "
            f"it is {iq.dtype}, of shape {iq.shape}"
        )
    check_size(path, iq.size)
    arrays.setdefault("capture", np.arange(len(iq)))
    captures = [
        f"row {row}" if capture in _BLANK else capture
        for row, capture in enumerate(_column(path, arrays, "capture"))
    ]
    devices = _devices(path, _column(path, arrays, "device"), captures)
    others = sorted(arrays.keys() - set(_LAYOUT))
    columns = {name: _column(path, arrays, name) for name in others if _fits(arrays, name)}
    with np.errstate(over="ignore"):  # `Recording` names what became infinite
        rows = np.ascontiguousarray(iq, dtype=np.complex64)
    recordings = [
        Recording(
            origin=f"{path}, row {row}",
            device=devices[row],
            capture=captures[row],
            samples=samples,
            columns={name: texts[row] for name, texts in columns.items()},
        )
        for row, samples in enumerate(rows)
    ]
    notes = (f"Arrays of Python objects ignored: {', '.join(pickled)}.",) if pickled else ()
    return Contents(recordings, _sample_rate(path, arrays), notes)


def _load(path: Path) -> tuple[Arrays, list[str]]:
    """The arrays, and the names of those that only unpickling would read."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            assert archive.zip
            size = sum(member.file_size for member in archive.zip.infolist())
            loaded = {name: _member(archive, name) for name in archive.files if size <= _MOST_BYTES}
    except (zipfile.BadZipFile, zlib.error, EOFError, MemoryError, ValueError) as error:
        raise DataError(f"{path}: truncated, or not an .npz file ({error})") from error
    if size > _MOST_BYTES:
        raise DataError(f"{path}: unpacks to {size:,} bytes, and the limit is {_MOST_BYTES:,}")
    pickled = [name for name, array in loaded.items() if array is None]
    for name in pickled:
        if name in _LAYOUT:
            raise DataError(
                f"{path}: {name!r} holds Python objects, and loading those could run code; "
                "save text with .astype(str), and signals as one complex array"
            )
    return {name: array for name, array in loaded.items() if array is not None}, pickled


def _member(archive: np.lib.npyio.NpzFile, name: str) -> NDArray[Any] | None:
    try:
        return np.asarray(archive[name])
    except ValueError as error:
        if "allow_pickle" in str(error):
            return None
        raise


def _devices(path: Path, labels: list[str], captures: list[str]) -> list[str | None]:
    """A row with no label takes its capture's, or the capture could be on two sides of a split."""
    owners: dict[str, set[str]] = {capture: set() for capture in captures}
    for label, capture in zip(labels, captures, strict=True):
        owners[capture] |= {label} - set(_BLANK)
    for row, (label, capture) in enumerate(zip(labels, captures, strict=True)):
        if label in _BLANK and len(owners[capture]) > 1:
            raise DataError(
                f"{path}, row {row}: has no label, and several devices have a capture {capture}; "
                "give each capture a number of its own"
            )
    return [
        min(owners[capture], default=None) if label in _BLANK else label
        for label, capture in zip(labels, captures, strict=True)
    ]


def _fits(arrays: Arrays, name: str) -> bool:
    values, rows = arrays[name], len(arrays["iq"])
    return values.size == rows and rows in values.shape


def _column(path: Path, arrays: Arrays, name: str) -> list[str]:
    """One text for each row of `iq`. The number 3.0 reads as "3"."""
    values, rows = arrays[name], len(arrays["iq"])
    if not _fits(arrays, name):
        raise DataError(
            f"{path}: {name!r} needs one value for each of the {rows:,} rows of 'iq'; "
            f"its shape is {values.shape}"
        )
    if values.dtype.kind == "S":
        values = np.char.decode(values, "utf-8", "backslashreplace")
    if values.dtype.kind == "M":
        values = np.datetime_as_string(values, unit="auto")
    texts = [str(value).strip() for value in values.ravel()]
    texts = ["" if text in _MISSING else text for text in texts]
    return [text.removesuffix(".0") for text in texts] if values.dtype.kind == "f" else texts


def _sample_rate(path: Path, arrays: Arrays) -> float | None:
    if "sample_rate" not in arrays:
        return None
    rates = np.unique(arrays["sample_rate"])
    if rates.dtype.kind not in "iuf" or len(rates) != 1 or not 0 < rates[0] < np.inf:
        raise DataError(f"{path}: 'sample_rate' must be one positive number; it holds {rates[:4]}")
    return float(rates[0])
