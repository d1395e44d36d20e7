"""One trial: split, fit, score."""

import time
import traceback
from collections.abc import Callable

import numpy as np

from rffbench.bench.trials import environment
from rffbench.bench.trials.code import code_digest
from rffbench.bench.trials.data import fetch, split_for, training_data
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.scoring import score, score_pseudo_labels
from rffbench.bench.trials.spec import Cell, Component, Trial
from rffbench.datasets.columns import restrict
from rffbench.datasets.dataset import Dataset
from rffbench.methods.method import Context, Fit, Method

_opened: list[tuple[Component, Dataset]] = []  # the last dataset: most trials share theirs


def run_trial(
    trial: Trial, device: str = "cpu", progress: Callable[[float], object] = lambda _share: None
) -> Result:
    """A trial that raises is a result too."""
    started = time.time()
    try:
        return _run(trial, device, progress, started)
    except Exception:
        return Result(outcome="crashed", started=started, error=traceback.format_exc())


def _run(trial: Trial, device: str, progress: Callable[[float], object], started: float) -> Result:
    cell, seed = trial.cell, trial.seed
    dataset = _open(cell)
    method: Method = cell.method.build()
    backbone = cell.backbone.build() if cell.backbone else None
    if code_digest(cell.dataset, cell.method, cell.backbone) != cell.code:
        raise RuntimeError("the code was edited after this run began")

    split = split_for(dataset, trial)
    data, hidden = training_data(dataset, split, seed)
    environment.prepare(trial, device)
    context = Context(
        seed=seed,
        budget=cell.budget,
        backbone=backbone,
        device=device,
        precision=cell.hardware.precision,
        progress=progress,
    )
    clock = time.perf_counter()
    fit = method.fit(data, context)
    metrics = {"seconds": time.perf_counter() - clock, **_training_metrics(fit, method)}
    if fit.pseudo_labels is not None:
        metrics |= score_pseudo_labels(fit.pseudo_labels, hidden)

    sides = {"test": split.test, "validation": split.validation}
    if len(np.unique(dataset.owners[split.validation])) < data.devices:
        del sides["validation"]
    scores = {}
    if fit.classifier:
        for side, captures in sides.items():
            windows = fetch(dataset, captures, seed)
            if np.isfinite(probabilities := fit.classifier(windows.samples)).all():
                scores[side] = score(probabilities, windows)
    diverged, chance = len(scores) < len(sides), 100 / data.devices
    for side in sides:
        metrics[f"{side}_accuracy"] = chance if diverged else scores[side].accuracy
        metrics[f"{side}_capture_accuracy"] = chance if diverged else scores[side].capture_accuracy
    return Result(
        outcome="diverged" if diverged else "finished",
        started=started,
        metrics=metrics,
        curves=fit.curves,
        confusion={side: scored.confusion for side, scored in scores.items()},
        environment=environment.describe(device),
    )


def _open(cell: Cell) -> Dataset:
    if not any(source == cell.dataset and held.digest == cell.data for source, held in _opened):
        _opened[:] = [(cell.dataset, cell.dataset.build().open())]
    _, dataset = _opened[0]
    if dataset.digest != cell.data:
        raise RuntimeError(f"{cell.dataset.name} changed after this run began")
    return restrict(dataset, cell.where.items())


def _training_metrics(fit: Fit, method: Method) -> dict[str, float]:
    counts: dict[str, float] = {"windows": fit.windows, "forward_windows": fit.forward_windows}
    return counts | ({"engaged": float(fit.engaged)} if method.uses_unlabeled else {})
