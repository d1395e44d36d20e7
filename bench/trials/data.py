"""From a cell and a seed to what its method sees, and to what only `bench` may see."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rffbench.bench.trials.scenario import arranged, draw_strangers, drifted
from rffbench.bench.trials.spec import Cell, Component, Trial
from rffbench.datasets.columns import restrict
from rffbench.datasets.dataset import Dataset
from rffbench.datasets.split import Split, deal, select
from rffbench.datasets.types import NO_DEVICE, Indices, Samples, TrainingData

_opened: list[tuple[Component, Dataset]] = []  # the last dataset: most trials share theirs


@dataclass(frozen=True)
class Windows:
    samples: Samples
    captures: Indices  # the capture of each window
    owners: Indices  # the device of each window


def hold(source: Component, dataset: Dataset) -> None:
    """For a machine that was sent the dataset, and has none of its files."""
    _opened[:] = [(source, dataset)]


def open_dataset(cell: Cell) -> Dataset:
    if not any(source == cell.dataset and held.digest == cell.data for source, held in _opened):
        hold(cell.dataset, cell.dataset.build().open())
    _, dataset = _opened[0]
    if dataset.digest != cell.data:
        raise RuntimeError(f"{cell.dataset.name} changed after this run began")
    return restrict(dataset, cell.where.items())


def known_devices(dataset: Dataset, trial: Trial) -> Indices:
    """All but the strangers. A method numbers them from 0."""
    count = len(dataset.devices)
    return np.delete(np.arange(count), draw_strangers(count, trial.cell.unknown, trial.seed))


def split_for(dataset: Dataset, trial: Trial) -> Split:
    cell = trial.cell
    sides = deal(dataset, cell.rule, trial.seed)
    split = select(dataset, sides, cell.labels, cell.unlabeled, cell.scored)
    strangers = draw_strangers(len(dataset.devices), cell.unknown, trial.seed)
    return arranged(split, dataset, strangers, cell.scenario, trial.seed)


def among(dataset: Dataset, known: Indices) -> Dataset:
    """With only these devices. The captures of the others have no owner."""
    numbers = np.full(len(dataset.devices) + 1, NO_DEVICE)
    numbers[known] = np.arange(len(known))
    devices = tuple(dataset.devices[device] for device in known)
    return replace(dataset, devices=devices, owners=numbers[dataset.owners])


def fetch(dataset: Dataset, captures: Indices, seed: int) -> Windows:
    return _joined(dataset, dataset.windows, captures, seed)


def fetch_scored(dataset: Dataset, captures: Indices, seed: int) -> Windows:
    return _joined(dataset, dataset.scored_windows or dataset.windows, captures, seed)


def _joined(
    dataset: Dataset, source: Callable[[Indices, int], list[Samples]], captures: Indices, seed: int
) -> Windows:
    pieces = source(captures, seed)
    nothing = np.empty((0, *dataset.signal.shape), np.complex64)
    of_window = np.repeat(captures, np.array([len(piece) for piece in pieces], np.int64))
    return Windows(np.concatenate([nothing, *pieces]), of_window, dataset.owners[of_window])


def training_data(
    dataset: Dataset, split: Split, seed: int, drift: float = 0.0
) -> tuple[TrainingData, Indices]:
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
    return drifted(data, drift, seed), unlabeled.owners[order]
