"""One trial: split, fit, score."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rffbench.bench.trials.code import source_digests
from rffbench.bench.trials.data import (
    Windows,
    among,
    fetch_scored,
    known_devices,
    open_dataset,
    split_for,
    training_data,
)
from rffbench.bench.trials.fitting import Progress, fit_method, job
from rffbench.bench.trials.guesses import Guesses, guess, pooled
from rffbench.bench.trials.oracle import ORACLE
from rffbench.bench.trials.result import Outcome, Result
from rffbench.bench.trials.scoring import Score, score, score_pseudo_labels, score_rejection
from rffbench.bench.trials.spec import Trial
from rffbench.bench.trials.strangers import Gate
from rffbench.datasets.dataset import Dataset
from rffbench.datasets.split import Split
from rffbench.datasets.types import Indices

Judge = Callable[[Indices, Windows], Guesses]  # of captures, from their windows


@job
def run_trial(trial: Trial, device: str, progress: Progress) -> Result:
    whole = open_dataset(trial.cell)
    split, known = split_for(whole, trial), known_devices(whole, trial)
    dataset, sides = among(whole, known), _sides(split, whole, trial)
    judge, result = _trained(trial, dataset, split, device, progress)

    scores = {}
    for side, captures in sides.items():
        windows = fetch_scored(dataset, captures, trial.seed)
        if judge and (guesses := judge(captures, windows)).are_finite:
            scores[side] = score(guesses, windows, captures, dataset)

    metrics = result.metrics | {f"{side}_captures": len(each) for side, each in sides.items()}
    if not dataset.simulated:  # other seeds draw on the same captures, which tests allow for
        metrics["training_captures"] = len(dataset.owners) - len(split.test) - len(split.validation)
    diverged = len(scores) < len(sides)
    for side in sides:
        figures = _chance(len(known), trial.cell.unknown) if diverged else _figures(scores, side)
        metrics |= {f"{side}_{name}": value for name, value in figures.items()}
    confusion = {side: _of_all(each.confusion, known, whole) for side, each in scores.items()}
    outcome: Outcome = "diverged" if diverged else "finished"
    return replace(result, outcome=outcome, metrics=metrics, confusion=confusion)


def _trained(
    trial: Trial, dataset: Dataset, split: Split, device: str, progress: Progress
) -> tuple[Judge | None, Result]:
    """There is no judge if training diverged."""
    cell, seed, oracle = trial.cell, trial.seed, dataset.oracle
    if oracle and cell.method.reference in ORACLE.values() and not cell.unknown:
        result = Result(outcome="finished", sources=source_digests(cell.dataset, cell.method))
        return lambda captures, windows: pooled(oracle(captures, seed), windows.captures), result
    data, hidden = training_data(dataset, split, seed, cell.scenario.drift)
    fit, result = fit_method(trial, data, device, progress)
    if fit.pseudo_labels is not None:
        result.metrics.update(score_pseudo_labels(fit.pseudo_labels, hidden))
    if not (classifier := fit.classifier):
        return None, result
    gate = Gate.fit(classifier, data.labeled, data.targets) if cell.unknown else None
    return lambda _, windows: guess(classifier, gate, windows.samples, windows.captures), result


def _sides(split: Split, dataset: Dataset, trial: Trial) -> dict[str, Indices]:
    """Those that are scored."""
    sides = {} if trial.tunes else {"test": split.test}
    if len(np.unique(dataset.owners[split.validation])) == len(dataset.devices):
        sides["validation"] = split.validation
    return sides


def _figures(scores: dict[str, Score], side: str) -> dict[str, float]:
    scored = scores[side]
    figures = {"accuracy": scored.accuracy, "capture_accuracy": scored.capture_accuracy}
    return figures | score_rejection(scored, scores.get("validation"))


def _chance(devices: int, unknown: int) -> dict[str, float]:
    figures = dict.fromkeys(("accuracy", "capture_accuracy"), 100 / devices)
    return figures | ({"auroc": 0.5} if unknown else {})


def _of_all(confusion: Indices, known: Indices, dataset: Dataset) -> list[list[int]]:
    """A stranger's row and column are empty. The one for no device stays if it can be needed."""
    count, counts = len(dataset.devices), dataset.window_counts
    matrix = np.zeros((count, count + 1), np.int64)
    matrix[np.ix_(known, np.append(known, count))] = confusion
    rows: list[list[int]] = matrix[:, : count if counts is None or counts.all() else None].tolist()
    return rows
