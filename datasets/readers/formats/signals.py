"""An array of signals, in memory or on disk, as recordings."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from math import prod
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.formats.samples import from_complex, from_pairs, step_of
from rffbench.datasets.readers.recording import (
    MOST_RECORDINGS,
    MOST_SAMPLES,
    Recording,
    check_limit,
)
from rffbench.datasets.types import Samples

_BATCH = 2**21  # samples: a compressed or transposed file is far quicker to read many rows at once


class Array(Protocol):
    """NumPy's, or one on disk that reads what is sliced."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    def __getitem__(self, index: tuple[slice, ...], /) -> NDArray[Any]: ...


class Signals:
    """`(samples,)`, `(n, samples)` or `(n, subcarriers, symbols)`.

    The values are complex, or the fields `real` and `imag`. Real waveforms have one more axis, of
    I and Q, just before or after their samples.
    """

    def __init__(self, origin: str, array: Array) -> None:
        self._origin, self._array = origin, array
        shape, dtype = array.shape, array.dtype
        self._pair_axis = None
        if dtype.kind in "iuf" and len(shape) in (2, 3) and 2 in shape[-2:]:
            self._pair_axis = len(shape) - (1 if shape[-1] == 2 else 2)
        self.shape = tuple(size for axis, size in enumerate(shape) if axis != self._pair_axis)
        has_phase = is_complex(dtype) or self._pair_axis is not None
        if not has_phase or len(self.shape) not in (1, 2, 3) or not prod(shape):
            raise DataError(
                f"{origin}: the signals must be complex, of shape (samples,), (n, samples) or "
                f"(n, subcarriers, symbols), or have an axis of I and Q; they are {dtype}, "
                f"of shape {shape}"
            )
        check_limit(origin, prod(self.shape), MOST_SAMPLES, "samples")
        self._step = step_of(dtype["real"] if dtype.names else dtype)
        # MATLAB has no vectors, only matrices of one row or column.
        self.is_vector = len(self.shape) == 1 or (len(self.shape) == 2 and 1 in self.shape)
        check_limit(origin, len(self), MOST_RECORDINGS, "rows")

    def __len__(self) -> int:
        return 1 if self.is_vector else self.shape[0]

    def recordings(self, about: Callable[[int], dict[str, Any]]) -> Iterator[Recording]:
        """`about` gives each row's other fields."""
        if self.is_vector:
            whole = {"shape": (max(self.shape),), "fetch": self._along_vector, "step": self._step}
            yield Recording(origin=self._origin, **whole | about(0))  # type: ignore[arg-type]
            return
        at_once = _BATCH // prod(self.shape[1:])
        batch = lru_cache(1)(lambda number: self._read({0: (number, at_once)}))

        def fetch(row: int, start: int, stop: int) -> Samples:
            if at_once:
                return batch(row - row % at_once)[row % at_once, ..., start:stop]
            return np.asarray(
                self._read({0: (row, 1), len(self.shape) - 1: (start, stop - start)})[0]
            )

        for row in range(len(self)):
            yield Recording(
                origin=f"{self._origin}, row {row}",
                shape=self.shape[1:],
                fetch=partial(fetch, row),
                step=self._step,
                row=row,
                **about(row),
            )

    def _along_vector(self, start: int, stop: int) -> Samples:
        return self._read({self.shape.index(max(self.shape)): (start, stop - start)}).ravel()

    def _read(self, spans: dict[int, tuple[int, int]]) -> Samples:
        """A start and a count along some axes, and all of the others."""
        index = [slice(None)] * len(self.shape)
        for axis, (start, count) in spans.items():
            index[axis] = slice(start, start + count)
        if self._pair_axis is not None:
            index.insert(self._pair_axis, slice(None))
        values = self._array[tuple(index)]
        if self._pair_axis is not None:
            return from_pairs(np.moveaxis(values, self._pair_axis, -1))
        if values.dtype.names:
            return from_pairs(np.stack([values["real"], values["imag"]], axis=-1))
        return from_complex(values)


def is_complex(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "c" or dtype.names == ("real", "imag")
