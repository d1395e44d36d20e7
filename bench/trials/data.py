"""From a cell and a seed to what its method sees, and to what only `bench` may see."""

from dataclasses import dataclass

import numpy as np

from rffbench.bench.trials.spec import Trial
from rffbench.datasets.dataset import Dataset
from rffbench.datasets.split import Split, deal, select
from rffbench.datasets.types import Indices, Samples, TrainingData


@dataclass(frozen=True)
class Windows:
    samples: Samples
    captures: Indices  # the capture of each window
    owners: Indices  # the device of each window


def split_for(dataset: Dataset, trial: Trial) -> Split:
    cell = trial.cell
    sides = deal(dataset, cell.rule, trial.seed)
    return select(dataset, sides, cell.labels, cell.unlabeled, cell.scored)


def fetch(dataset: Dataset, captures: Indices, seed: int) -> Windows:
    pieces = dataset.windows(captures, seed)
    nothing = np.empty((0, *dataset.signal.shape), np.complex64)
    of_window = np.repeat(captures, np.array([len(piece) for piece in pieces], np.int64))
    return Windows(np.concatenate([nothing, *pieces]), of_window, dataset.owners[of_window])


def training_data(dataset: Dataset, split: Split, seed: int) -> tuple[TrainingData, Indices]:
    """What the method receives, and the hidden device of each unlabelled window."""
    labeled, unlabeled = fetch(dataset, split.labeled, seed), fetch(dataset, split.unlabeled, seed)
    rng = np.random.default_rng([seed, *b"hide"])
    # Captures are listed device by device, so both their numbers and their order would tell.
    alias = rng.permutation(len(dataset.owners))
    order = rng.permutation(len(unlabeled.samples))
    data = TrainingData(
        signal=dataset.signal,
        devices=len(dataset.devices),
        labeled=labeled.samples,
        targets=labeled.owners,
        labeled_captures=alias[labeled.captures],
        unlabeled=unlabeled.samples[order],
        unlabeled_captures=alias[unlabeled.captures[order]],
    )
    return data, unlabeled.owners[order]
