"""The classifier of every method that works on fingerprints."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.types import Samples
from rffbench.methods.fingerprints.arrays import Floats, in_chunks
from rffbench.methods.fingerprints.evidence import Measurer
from rffbench.methods.method import Probabilities


class Judge(Protocol):
    def __call__(self, values: Floats) -> Floats:
        """`(n, features)` to probabilities, `(n, devices)`."""


@dataclass(frozen=True)
class Panel:
    """An even vote on fingerprints."""

    judges: tuple[Judge, ...]
    metric: Floats  # in which a device's captures lie close, and a stranger's far from them

    def __call__(self, values: Floats) -> Floats:
        return np.asarray(np.mean([judge(values) for judge in self.judges], axis=0))


@dataclass(frozen=True)
class FingerprintClassifier:
    measurer: Measurer
    panel: Panel

    def __call__(self, windows: Samples) -> Probabilities:
        return self.examine(windows)[0]

    def examine(self, windows: Samples) -> tuple[Probabilities, NDArray[np.float32]]:
        """Probabilities, and places in the panel's metric."""

        def both(chunk: Samples) -> Floats:
            values = self.measurer(chunk)
            return np.hstack([self.panel(values), values @ self.panel.metric])

        joined, places = in_chunks(both, windows).astype(np.float32), self.panel.metric.shape[1]
        return joined[:, :-places], joined[:, -places:]
