"""Figures of merit from a confusion matrix, in percent.

A matrix is [true][guessed]. A last column beyond the devices counts windows given to none.
The row of a device that was held out as a stranger is empty.
"""

import numpy as np
from numpy.typing import ArrayLike


def recalls(confusion: ArrayLike) -> list[float | None]:
    matrix = np.asarray(confusion)
    counts = zip(matrix.diagonal().tolist(), matrix.sum(axis=1).tolist(), strict=True)
    return [100 * right / total if total else None for right, total in counts]


def macro_f1(confusion: ArrayLike) -> float:
    matrix = np.asarray(confusion)
    true, guessed = matrix.sum(axis=1), matrix.sum(axis=0)[: len(matrix)]
    return 100 * float(np.mean(2 * matrix.diagonal()[true > 0] / (true + guessed)[true > 0]))
