"""From a classifier's view of windows to its answer for each capture."""

from dataclasses import dataclass

import numpy as np

from rffbench.bench.trials.strangers import Features, Gate, Scores, examine
from rffbench.datasets.types import Indices, Samples
from rffbench.methods.method import Classifier, Probabilities


@dataclass(frozen=True)
class Guesses:
    of_windows: Indices
    captures: Indices  # ascending; the rest has one value for each
    devices: Indices  # with the highest mean probability over the capture's windows
    confidence: Scores  # that probability
    strangeness: Scores  # zero, without a gate

    @property
    def are_finite(self) -> bool:
        return bool(np.isfinite(self.confidence).all() and np.isfinite(self.strangeness).all())


def guess(
    classifier: Classifier, gate: Gate | None, windows: Samples, captures: Indices
) -> Guesses:
    """`captures` has each window's."""
    if not len(windows):
        return pooled(np.empty((0, 1), np.float32), captures)
    if not gate:
        return pooled(classifier(windows), captures)
    probabilities, features = examine(classifier, windows)
    return pooled(probabilities, captures, (gate, features))


def pooled(
    probabilities: Probabilities, captures: Indices, gated: tuple[Gate, Features] | None = None
) -> Guesses:
    distinct, places, counts = np.unique(captures, return_inverse=True, return_counts=True)
    sums = np.zeros((len(distinct), probabilities.shape[1]))
    np.add.at(sums, places, probabilities)
    devices, strangeness = sums.argmax(axis=1), np.zeros(len(distinct))
    if gated:
        gate, features = gated
        own = np.split(features[places.argsort(kind="stable")], counts.cumsum()[:-1])
        strangeness[:] = list(map(gate.strangeness, own, devices.tolist()))
    confidence = sums.max(axis=1) / counts
    return Guesses(probabilities.argmax(axis=1), distinct, devices, confidence, strangeness)
