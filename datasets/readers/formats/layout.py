"""Our layout of named arrays: `iq`, and maybe `device`, `capture`, frequencies and columns."""

from collections.abc import Iterator, Mapping
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.formats.signals import Array, Signals, is_complex
from rffbench.datasets.readers.recording import MOST_RECORDINGS, Recording, check_limit

Arrays = Mapping[str, Array | None]  # None holds objects, which are never loaded

MISSING = ("nan", "NaT", "None", "<NA>")  # as NumPy and pandas spell it
BLANK = ("", "-1")
_LAYOUT = ("iq", "device", "capture", "sample_rate")


def read_layout(origin: str, contents: Arrays) -> Iterator[Recording]:
    unread = [name for name, array in contents.items() if array is None]
    for name in unread:
        if name in _LAYOUT:
            raise DataError(
                f"{origin}: {name!r} holds MATLAB or Python objects, and loading those could run "
                "code; save text with .astype(str) or cellstr(), and signals as one complex array"
            )
    arrays = {name: array for name, array in contents.items() if array is not None}
    signals = Signals(origin, arrays.pop(_signal_name(origin, arrays)))
    rows = len(signals)
    columns = {
        name: texts_of(origin, name, arrays[name], rows)
        for name in sorted(arrays)
        if name in ("device", "capture") or (name not in _LAYOUT and _fits(arrays[name], rows))
    }
    is_divided = not signals.is_vector and ("device" in columns or "capture" in columns)
    devices, captures = (columns.pop(name, [""] * rows) for name in ("device", "capture"))
    rates, frequencies = (
        _hertz(origin, arrays, name) for name in ("sample_rate", "center_frequency")
    )
    if len(rates) > 1:
        raise DataError(
            f"{origin}: 'sample_rate' must be one positive number; it holds {rates[:4]}"
        )
    notes = (f"Arrays of Python objects ignored: {', '.join(unread)}.",) if unread else ()

    def about(row: int) -> dict[str, Any]:
        capture = f"row {row}" if captures[row] in BLANK else f"capture {captures[row]}"
        return {
            "device": None if devices[row] in BLANK else devices[row],
            "capture": f"{origin}, {capture}" if is_divided else origin,
            "grouped": captures[row] not in BLANK,
            "columns": {name: texts[row] for name, texts in columns.items()},
            "sample_rate": min(rates, default=None),
            "center_frequency": frequencies[0] if len(frequencies) == 1 else None,
            "notes": notes,
        }

    return signals.recordings(about)


def texts_of(origin: str, name: str, array: Array, rows: int) -> list[str]:
    """One text for each row. The number 3.0 reads as "3"."""
    if not _fits(array, rows):
        raise DataError(
            f"{origin}: {name!r} needs one value for each of the {rows:,} rows of signals; "
            f"its shape is {array.shape}"
        )
    values = _values(array)
    if values.dtype.kind == "S":
        values = np.char.decode(values, "utf-8", "backslashreplace")
    if values.dtype.kind == "M":
        values = np.datetime_as_string(values, unit="auto")
    texts = [str(value).strip() for value in values]
    texts = ["" if text in MISSING else text for text in texts]
    return [text.removesuffix(".0") for text in texts] if values.dtype.kind == "f" else texts


def _signal_name(origin: str, arrays: Mapping[str, Array]) -> str:
    """`iq`, or else the only array that can be meant."""
    complex_ones = [name for name, array in arrays.items() if is_complex(array.dtype)]
    candidates = ["iq"] if "iq" in arrays else complex_ones or list(arrays)
    if len(candidates) != 1:
        raise DataError(f"{origin}: has no array 'iq'; it holds {sorted(arrays)}")
    return candidates[0]


def _fits(array: Array, rows: int) -> bool:
    return prod(array.shape) == rows and rows in (*array.shape, 1)


def _values(array: Array) -> NDArray[Any]:
    return np.ravel(array[(slice(None),) * len(array.shape)])


def _hertz(origin: str, arrays: Mapping[str, Array], name: str) -> list[float]:
    """The distinct values."""
    if name not in arrays:
        return []
    check_limit(f"{origin}, {name!r}", prod(arrays[name].shape), MOST_RECORDINGS, "values")
    values = np.unique(_values(arrays[name]))
    if values.dtype.kind not in "iuf" or not ((values > 0) & (values < np.inf)).all():
        raise DataError(f"{origin}: {name!r} must be one positive number; it holds {values[:4]}")
    return [float(value) for value in values]
