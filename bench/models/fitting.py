"""Train a model on all captures, beside the folds that say what to expect of it."""

from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import polars as pl

from rffbench.bench.errors import InputError, TrainingError
from rffbench.bench.messages import Messages
from rffbench.bench.models.encoding import Encoded
from rffbench.bench.models.folds import folds, whole
from rffbench.bench.models.stress import ASSUMED_SNR_DB, EXTRA_NOISE_DB, tested_drift
from rffbench.bench.models.training import CONDITIONS, Fold, Trained, train_fold
from rffbench.bench.planning.entry import Entry
from rffbench.bench.planning.machine import Machine
from rffbench.bench.trials.data import open_dataset
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.strangers import threshold
from rffbench.bench.workers.pool import Pool
from rffbench.bench.workers.progress import TrialProgress
from rffbench.datasets.dataset import Dataset
from rffbench.datasets.preprocessing import Preprocessing

Description = dict[str, Any]  # all of `model.json` but its format and parts


def fit_model(
    entry: Entry, machine: Machine, checkpoints: Path, messages: Messages
) -> tuple[Description, Encoded]:
    cell, seed, dataset = entry.cell, entry.seeds[0], open_dataset(entry.cell)
    if dataset.simulated:
        raise InputError(f"{cell.dataset.name}: is simulated, and `fit` is for recorded captures")
    if entry.facts["skipped"]:
        raise InputError(f"--method {cell.method.name}: {entry.facts['skipped']}")
    signal = dataset.signal
    how = dataset.preprocessing or Preprocessing(
        shape=signal.shape, sample_rate=signal.sample_rate, bursts=False
    )
    drift = tested_drift(how, cell.scenario.drift)
    splits = [whole(dataset), *folds(dataset, cell.rule, seed)]
    messages.say(entry.data_summary)
    times = "once" if len(splits) == 2 else f"{len(splits) - 1} times"
    messages.say(f"Training {cell.method.name} on all captures, and {times} without some.")
    jobs = [Fold(cell, seed, split, how, drift) for split in splits]
    final, *others = _train(jobs, machine, checkpoints, messages)

    tries = pl.DataFrame(
        [each._asdict() for fold in others for each in fold.held_out], infer_schema_length=None
    )
    # One that was misnamed lies far from the wrong device, and would let strangers in.
    known = tries.filter("right", condition=CONDITIONS[0])["strangeness"].to_numpy()
    if not len(known):
        raise InputError(
            f"{cell.dataset.name}: no held-out capture was named right, so no model is saved"
        )
    # The model's features may be on another scale than the folds', so it must accept its own too.
    of_folds = threshold(known)
    limit = max(of_folds, threshold(np.array(final.apart))) if final.apart else of_folds
    description = {
        "devices": dataset.devices,
        "preprocessing": asdict(how),
        "threshold": limit,
        "expected": _expected(tries, dataset, _drift_text(drift, how), of_folds),
        "training": {key: entry.facts[key] for key in ("method", "backbone", "budget", "notes")}
        | {"settings": {k: v for k, v in cell.settings.items() if k != "dataset.path"}}
        | {"seed": seed, "data": cell.data, "code": cell.code, "split_by": cell.rule.by}
        | {"labeled": len(splits[0].labeled), "unlabeled": len(splits[0].unlabeled)}
        | {"folds": len(others), "calibration": len(known)}
        | {"environment": final.environment},
    }
    return description, final.parts


def _train(
    jobs: list[Fold], machine: Machine, checkpoints: Path, messages: Messages
) -> list[Trained]:
    """A finished fold keeps its checkpoint until all have finished, as nothing else stores it."""
    paths = [checkpoints / f"{fold.key}.pt" for fold in jobs]
    jobs = [replace(fold, checkpoint=path) for fold, path in zip(jobs, paths, strict=True)]
    trained = {}
    with closing(Pool(machine, messages.say)) as pool, TrialProgress(messages) as progress:
        progress.expect(len(jobs))
        for fold, result in pool.run(jobs, progress.under_way, train_fold):
            trained[id(fold)] = _checked(result, fold.cell.method.name)
            progress.count(f"trained in {result.metrics['seconds']:.0f} s")
    for path in paths:
        path.unlink(missing_ok=True)
    return [trained[id(fold)] for fold in jobs]


def _checked(result: Result, method: str) -> Trained:
    if isinstance(result, Trained):
        return result
    if result.outcome == "skipped":
        raise InputError(f"--method {method}: {result.cause}")
    raise TrainingError(f"{method} {result.outcome}: {result.cause or 'try a lower train.lr'}")


def _expected(tries: pl.DataFrame, dataset: Dataset, drift: str, limit: float) -> list[Description]:
    """For each condition and device: its held-out captures, and how many are named right, and also
    accepted. A capture counts with the share of its transmissions."""
    measured, snrs = (
        tries["snr_db"].count() > len(tries) / 2,
        tries["snr_db"].drop_nulls().to_list(),
    )
    before = f"about {median(snrs):.0f}" if measured else f"an assumed {ASSUMED_SNR_DB}"
    texts = (
        "as recorded",
        f"with {EXTRA_NOISE_DB} dB more noise, from {before} dB SNR",
        f"with the receiver {drift} off",
    )
    right, expected = pl.col("right"), []
    for key, text in zip(CONDITIONS, texts, strict=True):
        captures = (
            tries.filter(condition=key)
            .group_by("capture", maintain_order=True)
            .agg(
                right.mean(), accepted=(right & (pl.col("strangeness") <= limit)).mean(), captures=1
            )
        )
        if len(captures):
            owners = dataset.owners[captures["capture"].to_numpy()]
            counts = {
                name: np.bincount(owners, captures[name].to_numpy(), len(dataset.devices)).tolist()
                for name in ("captures", "right", "accepted")
            }
            expected.append({"condition": text, **counts})
    return expected


def _drift_text(cycles: float, how: Preprocessing) -> str:
    return f"{cycles * how.sample_rate:,.0f} Hz" if how.sample_rate else f"{cycles:.0%} of the rate"
