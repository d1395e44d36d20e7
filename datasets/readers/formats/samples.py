"""Stored numbers as complex samples, with full scale at 1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.types import Samples


def step_of(component: np.dtype[Any]) -> float:
    """Between two neighbouring values of an integer type. No converter has 64 bits."""
    quantised = component.kind in "iu" and component.itemsize <= 4
    return 2.0 ** (1 - 8 * component.itemsize) if quantised else 0.0


def from_pairs(pairs: NDArray[Any]) -> Samples:
    """`(..., 2)` of I and Q. An unsigned type has its zero half way up: 127.5 for a byte."""
    step = step_of(pairs.dtype)
    if step and pairs.dtype == np.dtype("u4").newbyteorder(pairs.dtype.byteorder):
        pairs = pairs - (1 / step - 0.5)  # before 32-bit floats round a small signal away
    values = _narrowed(pairs, np.float32)
    if step:
        if pairs.dtype.kind == "u":
            values -= np.float32(1 / step - 0.5)
        values *= np.float32(step)
    return values.view(np.complex64)[..., 0]


def from_complex(values: NDArray[Any]) -> Samples:
    return _narrowed(values, np.complex64)


def _narrowed(values: NDArray[Any], dtype: type) -> NDArray[Any]:
    with np.errstate(over="ignore", invalid="ignore"):  # `Recording` names what is not finite
        return np.ascontiguousarray(values, dtype)
