"""Accuracy, in percent and averaged over devices, so that no device counts more than another."""

from dataclasses import dataclass

import numpy as np

from rffbench.bench.trials.data import Windows
from rffbench.datasets.types import NO_DEVICE, Indices
from rffbench.methods.method import Probabilities


@dataclass(frozen=True)
class Score:
    accuracy: float  # of windows
    capture_accuracy: float  # of captures, each judged by its windows' mean probability
    confusion: list[list[int]]  # windows, [true][guessed]


def score(probabilities: Probabilities, windows: Windows) -> Score:
    devices = probabilities.shape[1]
    _, first, capture = np.unique(windows.captures, return_index=True, return_inverse=True)
    pooled = np.zeros((len(first), devices))
    np.add.at(pooled, capture, probabilities)
    by_window = _confusion(windows.owners, probabilities.argmax(axis=1), devices)
    by_capture = _confusion(windows.owners[first], pooled.argmax(axis=1), devices)
    return Score(_mean_recall(by_window), _mean_recall(by_capture), by_window.tolist())


def score_pseudo_labels(pseudo_labels: Indices, hidden: Indices) -> dict[str, float]:
    """The percent of unlabelled windows that were accepted, and the percent of those right."""
    accepted = pseudo_labels != NO_DEVICE
    metrics = {"accepted": 100 * float(accepted.mean())}
    if (checkable := accepted & (hidden != NO_DEVICE)).any():
        metrics["pseudo_label_accuracy"] = 100 * float((pseudo_labels == hidden)[checkable].mean())
    return metrics


def _confusion(truth: Indices, guesses: Indices, devices: int) -> Indices:
    return np.bincount(truth * devices + guesses, minlength=devices**2).reshape(devices, devices)


def _mean_recall(confusion: Indices) -> float:
    return 100 * float(np.mean(confusion.diagonal() / confusion.sum(axis=1)))
