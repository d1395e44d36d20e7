"""Accuracy, in percent and averaged over devices, so that no device counts more than another."""

from dataclasses import dataclass

import numpy as np

from rffbench.bench.trials.data import Windows
from rffbench.bench.trials.guesses import Guesses
from rffbench.bench.trials.strangers import Scores, threshold
from rffbench.datasets.dataset import Dataset
from rffbench.datasets.types import NO_DEVICE, Indices


@dataclass(frozen=True)
class Score:
    accuracy: float  # of windows
    capture_accuracy: float
    confusion: Indices  # windows, [true][guessed]; the last column is no device
    known: Scores  # the strangeness of each known device's capture
    strangers: Scores  # and of each other one


def score(guesses: Guesses, windows: Windows, side: Indices, dataset: Dataset) -> Score:
    """`side` has all its captures. One with no window is wrong, and weighs as a usual one does."""
    devices, owners = len(dataset.devices), dataset.owners[guesses.captures]
    by_window = _confusion(windows.owners, guesses.of_windows, devices)
    by_capture = _confusion(owners, guesses.devices, devices)
    silent = dataset.owners[np.setdiff1d(side, guesses.captures)]
    silent = np.bincount(silent[silent != NO_DEVICE], minlength=devices)
    usual = np.maximum(by_window.sum(axis=1) // np.maximum(by_capture.sum(axis=1), 1), 1)
    by_window[:, -1], by_capture[:, -1] = silent * usual, silent
    known, strangers = (
        guesses.strangeness[owners != NO_DEVICE],
        guesses.strangeness[owners == NO_DEVICE],
    )
    return Score(_mean_recall(by_window), _mean_recall(by_capture), by_window, known, strangers)


def score_rejection(scored: Score, validation: Score | None) -> dict[str, float]:
    """Of captures. The threshold is set on the known devices' validation captures, if any."""
    known, strangers = scored.known, scored.strangers
    if not (len(known) and len(strangers)):
        return {}
    from sklearn.metrics import roc_auc_score

    truth = np.repeat([False, True], [len(known), len(strangers)])
    metrics = {"auroc": float(roc_auc_score(truth, np.concatenate([known, strangers])))}
    if validation and len(validation.known):
        limit = threshold(validation.known)
        metrics["strangers_rejected"] = 100 * float(np.mean(strangers > limit))
        metrics["known_rejected"] = 100 * float(np.mean(known > limit))
    return metrics


def score_pseudo_labels(pseudo_labels: Indices, hidden: Indices) -> dict[str, float]:
    """The percent of unlabelled windows that were accepted, and the percent of those right."""
    accepted = pseudo_labels != NO_DEVICE
    metrics = {"accepted": 100 * float(accepted.mean())}
    if (checkable := accepted & (hidden != NO_DEVICE)).any():
        metrics["pseudo_label_accuracy"] = 100 * float((pseudo_labels == hidden)[checkable].mean())
    return metrics


def _confusion(truth: Indices, guesses: Indices, devices: int) -> Indices:
    cells = (truth * (devices + 1) + guesses)[truth != NO_DEVICE]
    return np.bincount(cells, minlength=devices * (devices + 1)).reshape(devices, devices + 1)


def _mean_recall(confusion: Indices) -> float:
    return 100 * float(np.mean(confusion.diagonal() / confusion.sum(axis=1)))
