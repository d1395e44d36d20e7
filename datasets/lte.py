"""The shape of the OFDM paper's captures: 100 ms of an LTE uplink of 9 resource blocks."""

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.types import Samples

SUBFRAMES, SYMBOLS, SUBCARRIERS = 100, 14, 108
REFERENCE_SYMBOLS = (3, 10)
GRID = (SUBCARRIERS, SUBFRAMES * (SYMBOLS - len(REFERENCE_SYMBOLS)))


def data_grid(subframes: NDArray[np.int8]) -> Samples:
    """`(subframes, symbols, subcarriers, 2)` of I and Q to a grid, less the reference symbols."""
    data = np.delete(subframes, REFERENCE_SYMBOLS, axis=1).astype(np.float32)
    return data.view(np.complex64).reshape(-1, SUBCARRIERS).T
