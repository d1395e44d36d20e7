"""Load a pickle of plain containers and NumPy arrays, without running any code that it names.

NumPy's own constructors can be made to treat a pickle's bytes as pointers, so stand-ins take their
place, and build arrays only with `np.frombuffer`.
"""

import mmap
import pickle
import pickletools
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.recording import check_limit, parsing, readable

_MOST_BYTES = 2**33


class _Dtype:
    def __init__(self, code: str, *_flags: object) -> None:
        self.dtype = np.dtype(str(code))
        if self.dtype.kind not in "biufcSU":
            raise pickle.UnpicklingError(f"an array holds {self.dtype}, not numbers or text")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    def __init__(self, *_empty: object) -> None:
        self.values: NDArray[Any] = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, dtype, is_fortran, data = state[-4:]
        self.values = _from_buffer(data, dtype, shape, "F" if is_fortran else "C").values


def _from_buffer(data: bytes, dtype: _Dtype, shape: Any, order: Literal["C", "F"]) -> _Array:
    array = _Array()
    array.values = np.frombuffer(data, dtype.dtype).reshape(shape, order=order)
    return array


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # Made anew for each use, as a pickle can set attributes on whatever it is given.
        match module.replace("._core", ".core"), name:
            case "numpy", "dtype":
                return lambda *arguments: _Dtype(*arguments)
            case ("numpy", "ndarray") | ("numpy.core.multiarray", "_reconstruct"):
                return lambda *_: _Array()
            case "numpy.core.numeric", "_frombuffer":
                return lambda *arguments: _from_buffer(*arguments)
            case "numpy.core.multiarray", "scalar":
                return lambda dtype, data: np.frombuffer(data, dtype.dtype).item()
            case ("_codecs", "encode") | ("__builtin__", "bytes"):  # protocol 2 has no bytes
                return lambda text="", _codec=None: text.encode("latin-1")
        raise pickle.UnpicklingError(f"it names {module}.{name}, and loading that could run code")


def load_plain(path: Path) -> Any:
    """Its arrays come wrapped: see `unwrapped`."""
    with readable(path), path.open("rb") as file, parsing(path, "a pickle of plain arrays"):
        check_limit(path, path.stat().st_size, _MOST_BYTES, "bytes")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            _check_sizes(path, mapped)
        return _Unpickler(file).load()


def unwrapped(value: Any) -> Any:
    return value.values if isinstance(value, _Array) else value


def _check_sizes(path: Path, mapped: Any) -> None:
    """The unpickler allocates what a length or an index claims. This walk meets the real end."""
    for count, (opcode, argument, _) in enumerate(pickletools.genops(mapped)):
        most = len(mapped) if opcode.name == "FRAME" else count if "PUT" in opcode.name else None
        if most is not None and int(argument or 0) > most:
            raise DataError(f"{path}: truncated or damaged: it claims a size of {argument:,}")
