"""Headerless files of interleaved little-endian I and Q."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.formats.samples import from_pairs, step_of
from rffbench.datasets.readers.recording import Recording
from rffbench.datasets.types import Samples

# The type of one component, and its usual extensions.
_TYPES = {
    "u1": "cu8 uc8 complex16u",
    "i1": "cs8 sc8 ci8 c8 complex16s",
    "<u2": "cu16 complex32u",
    "<i2": "cs16 sc16 ci16 c16 complex32s",
    "<i4": "cs32 sc32 ci32",
    "<f4": "cf32 fc32 cfile complex",
    "<f8": "cf64 fc64",
}
_COMPONENTS = {name: np.dtype(code) for code, names in _TYPES.items() for name in names.split()}
_NUMPY_NAMES = {component.name: component for component in _COMPONENTS.values()}
_NUMPY_NAMES |= {"complex64": _COMPONENTS["cf32"], "complex128": _COMPONENTS["cf64"]}

UNTYPED = (".bin", ".dat", ".data", ".iq", ".raw")
EXTENSIONS = (*(f".{name}" for name in _COMPONENTS), *UNTYPED)
DTYPES = ", ".join(names.split()[0] for names in _TYPES.values())


def component_of(dtype: str) -> np.dtype[Any]:
    """By an extension, SigMF's name or NumPy's."""
    name, _, order = dtype.lower().lstrip(".").partition("_")
    component = (_COMPONENTS | _NUMPY_NAMES).get(name)
    if component is None or order not in ("", "le", "be"):
        raise DataError(f"dtype {dtype!r} is no sample type; choose from {DTYPES}")
    return component.newbyteorder(">") if order == "be" else component


def read_raw(path: Path, dtype: str | None) -> Iterator[Recording]:
    """`dtype` is for a file whose name does not say."""
    is_gqrx = re.search(r"_\d+_\d+_fc\.raw$", path.name.lower())
    component = _COMPONENTS.get("cf32" if is_gqrx else path.suffix.lower()[1:])
    if component is None:
        if dtype is None:
            raise DataError(
                f"{path}: does not say its sample type; "
                f"give it with --set dataset.dtype=…, one of {DTYPES}"
            )
        component = component_of(dtype)
    with path.open("rb") as file:
        yield interleaved(str(path), file, range(path.stat().st_size), component)


def interleaved(
    origin: str, file: IO[bytes], span: range, component: np.dtype[Any], components: int = 2
) -> Recording:
    """A span of a file's bytes. Of a sample's components, the first two are I and Q."""
    width = components * component.itemsize
    if len(span) % width:
        raise DataError(
            f"{origin}: truncated: {len(span):,} bytes is not a whole number "
            f"of {width}-byte samples"
        )

    def fetch(start: int, stop: int) -> Samples:
        file.seek(span.start + start * width)
        data = file.read((stop - start) * width)
        values = np.frombuffer(data, component, len(data) // width * components)
        if components == 1:
            return from_pairs(np.stack([values, values], axis=1)).real.astype(np.complex64)
        return from_pairs(values.reshape(-1, components)[:, :2])

    shape = (len(span) // width,)
    return Recording(
        origin=origin, capture=origin, shape=shape, fetch=fetch, step=step_of(component)
    )
