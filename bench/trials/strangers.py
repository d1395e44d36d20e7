"""Tell a stranger by how far its windows lie from those of the device that it is taken for."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.types import Indices, Samples
from rffbench.datasets.windows import evenly
from rffbench.methods.method import Classifier, Probabilities

WRONGLY_REJECTED = 0.05  # the share of known captures that a threshold aims at
_MOST_EXEMPLARS = 256  # of a device

Features = NDArray[np.float32]
Scores = NDArray[np.float64]


def examine(classifier: Classifier, windows: Samples) -> tuple[Probabilities, Features]:
    """Each window's probabilities and features. Without its own, a classifier gets log spectra."""
    if both := getattr(classifier, "examine", None):
        probabilities, features = both(windows)
    else:
        spectra = np.abs(np.fft.fft(windows)).reshape(len(windows), -1)
        probabilities, features = classifier(windows), np.log(spectra + 1e-3)
    return probabilities, np.asarray(features, np.float32)


@dataclass(frozen=True)
class Gate:
    exemplars: Features  # (devices, windows, features); a device with fewer repeats its own
    scale: float  # their spread, so that a threshold carries over from one training to another

    @classmethod
    def fit(cls, classifier: Classifier, labeled: Samples, targets: Indices) -> Self:
        own = [np.flatnonzero(targets == device) for device in range(targets.max() + 1)]
        size = min(max(map(len, own)), _MOST_EXEMPLARS)
        chosen = np.stack([np.resize(evenly(windows, size), size) for windows in own])
        distinct, places = np.unique(chosen, return_inverse=True)
        features = examine(classifier, labeled[distinct])[1][places]
        return cls(features, math.sqrt(features.var(axis=(0, 1), dtype=float).sum()) or 1.0)

    def strangeness(self, features: Features, device: int) -> float:
        """Of one capture's windows: their usual distance to the device's nearest."""
        centre = self.exemplars[device].mean(axis=0)  # or float32 would lose the small distances
        own, asked = self.exemplars[device] - centre, features - centre
        nearest = ((own**2).sum(axis=1) - 2 * asked @ own.T).min(axis=1) + (asked**2).sum(axis=1)
        return float(np.median(np.sqrt(np.maximum(nearest, 0)))) / self.scale


def threshold(known: Scores) -> float:
    """The least strangeness that a further capture like these exceeds one time in twenty, or their
    greatest if they are too few to tell."""
    rank = math.ceil((len(known) + 1) * (1 - WRONGLY_REJECTED))
    return float(np.sort(known)[min(rank, len(known)) - 1])
