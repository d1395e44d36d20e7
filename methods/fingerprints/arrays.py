"""Array types and small helpers. The first axis counts windows, and no row affects another."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.types import Samples

Floats = NDArray[np.floating[Any]]
Complex = NDArray[np.complexfloating[Any, Any]]

TINY = 1e-12
_SAMPLES_AT_ONCE = 2**15  # keeps the intermediate arrays in cache


def in_chunks[T: np.generic](
    function: Callable[[Samples], NDArray[T]], windows: Samples
) -> NDArray[T]:
    """Apply `function` to windows of unit power. Chunks are padded to one size, so that the same
    kernels run whatever a window's company."""
    size = max(1, _SAMPLES_AT_ONCE // int(np.prod(windows.shape[1:])))
    parts = []
    for first in range(0, max(len(windows), 1), size):
        chunk = windows[first : first + size]
        padded = np.ones((size, *windows.shape[1:]), np.complex64)
        padded[: len(chunk)] = normalised(chunk)
        parts.append(function(padded)[: len(chunk)])
    return np.concatenate(parts)


def normalised(windows: Complex) -> Samples:
    """At a mean power of 1."""
    axes = tuple(range(1, windows.ndim))
    level = np.mean(power(windows.astype(np.complex128)), axis=axes, keepdims=True)
    return np.asarray(windows / np.sqrt(np.where(level > 0, level, 1)), np.complex64)


def power(values: Complex) -> Floats:
    return np.asarray(values.real**2 + values.imag**2)


def direction(values: Complex) -> Complex:
    return np.asarray(values / (np.abs(values) + TINY))


def phasor(cycles: Floats) -> Samples:
    """exp(2πj cycles). In single precision it is ten times faster than `np.exp`."""
    angle = (2 * np.pi * (cycles - np.rint(cycles))).astype(np.float32)
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1).view(np.complex64)[..., 0]


def centred(count: int) -> Floats:
    """Indices counted from the middle."""
    return np.arange(count) - (count - 1) / 2


def shift(rows: Complex, frequencies: Floats) -> Complex:
    """Move each row's frequency, in cycles a sample, to zero. Its middle keeps its phase."""
    return np.asarray(rows * phasor(-np.outer(frequencies, centred(rows.shape[1]))))


def mean_frequency(rows: Complex) -> Floats:
    """In cycles a sample."""
    return np.asarray(np.angle(np.vecdot(rows[:, :-1], rows[:, 1:])) / (2 * np.pi), float)


def unwrapped(rows: Complex) -> Floats:
    """The phase along each row, whose steps are taken to lie near their mean."""
    frequencies = mean_frequency(rows)
    line = 2 * np.pi * np.outer(frequencies, centred(rows.shape[1]))
    return np.asarray(np.unwrap(np.angle(shift(rows, frequencies)), axis=1) + line)


def binned(rows: NDArray[Any], most: int) -> NDArray[Any]:
    """Means of neighbouring values, so that a row has at most so many."""
    edges = np.linspace(0, rows.shape[1], min(most, rows.shape[1]) + 1).astype(int)
    return np.asarray(np.add.reduceat(rows, edges[:-1], axis=1) / np.diff(edges))


def squared_distances(rows: Floats, others: Floats) -> Floats:
    lengths = np.vecdot(rows, rows)[:, None] + np.vecdot(others, others)
    return np.asarray(np.maximum(lengths - 2 * rows @ others.T, 0))


def columns(*parts: Floats | Complex) -> Floats:
    """Side by side, with a complex value as two real ones."""
    flat = [part.reshape(len(part), -1) for part in parts]
    real = [np.hstack([part.real, part.imag]) if np.iscomplexobj(part) else part for part in flat]
    return np.hstack(real).astype(np.float64)


def regress(basis: Complex, target: Complex, ridge: Floats | float = 1e-6) -> Complex:
    """Least squares for each window: `(n, terms, samples)` and `(n, samples)` to `(n, terms)`.

    `ridge` weighs each coefficient's power against the mean power of the error.
    """
    solution = np.linalg.solve(*normal_equations(basis, target, ridge))
    return solution[..., 0].astype(np.complex64)


def normal_equations(
    basis: Complex, target: Complex, ridge: Floats | float
) -> tuple[Complex, Complex]:
    terms, samples = basis.shape[1:]
    adjoint = basis.conj()
    gram = (adjoint @ basis.mT).astype(np.complex128) + samples * ridge * np.eye(terms)
    return gram, adjoint @ target[..., None]


def combine(coefficients: Complex, basis: Complex) -> Complex:
    """What `regress` fitted, `(n, samples)`."""
    return np.asarray(coefficients[:, None] @ basis)[:, 0]
