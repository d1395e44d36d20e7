"""What a worker does for `fit`: train on a split, and assess the result on its test side."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rffbench.bench.models.encoding import Encoded, decode, encode
from rffbench.bench.models.stress import noisier
from rffbench.bench.trials.data import open_dataset, training_data
from rffbench.bench.trials.fitting import Progress, fit_method, job
from rffbench.bench.trials.guesses import guess
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.scenario import shifted
from rffbench.bench.trials.spec import Trial
from rffbench.bench.trials.strangers import Gate, examine
from rffbench.datasets.dataset import Dataset
from rffbench.datasets.preprocessing import Preprocessing
from rffbench.datasets.split import Split
from rffbench.datasets.types import Samples
from rffbench.datasets.windows import evenly
from rffbench.methods.method import Classifier, Unsuited

CONDITIONS = ("as recorded", "noisier", "drifted")
_MOST_CAPTURES = 2_000  # that a fold is assessed on
_MOST_TRANSMISSIONS, _MOST_WINDOWS = 8, 16  # of one of those, and of one of these
_MOST_APART = 16  # captures of a device


@dataclass(frozen=True)
class Fold(Trial):
    split: Split
    how: Preprocessing
    drift: float  # to assess at, in cycles a sample

    @property
    def key(self) -> str:
        captures = repr((self.split.labeled.tolist(), self.split.unlabeled.tolist()))
        return f"{super().key}-{hashlib.sha256(captures.encode()).hexdigest()[:16]}"


class Try(NamedTuple):
    """One transmission of a held-out capture, in one condition."""

    capture: int
    condition: str
    right: bool
    strangeness: float
    snr_db: float | None


@dataclass(frozen=True, kw_only=True)
class Trained(Result):
    parts: Encoded  # the classifier and its gate
    held_out: list[Try]
    apart: list[float]  # with nothing held out: how strange its own captures are to each other


@job
def train_fold(fold: Fold, device: str, progress: Progress) -> Result:
    dataset = open_dataset(cell := fold.cell)
    data, _ = training_data(dataset, fold.split, fold.seed, cell.scenario.drift)
    fit, result = fit_method(fold, data, device, progress)
    if not fit.classifier:
        return result
    # As `identify` will load it: on the CPU, in float32.
    plugins = [part.reference for part in (cell.method, cell.backbone) if part]
    try:
        classifier = decode(encode(fit.classifier), plugins)
    except TypeError as error:
        raise Unsuited(f"its classifier cannot be saved, as {error}") from error
    gate = Gate.fit(classifier, data.labeled, data.targets)
    if not np.isfinite(gate.exemplars).all():
        return replace(result, outcome="diverged")
    held_out = [
        trying
        for capture in evenly(fold.split.test, _MOST_CAPTURES).tolist()
        for trying in _tried(capture, dataset, classifier, gate, fold)
    ]
    apart = [] if len(fold.split.test) else list(_apart(classifier, gate, dataset, fold))
    return Trained(**vars(result), parts=encode((classifier, gate)), held_out=held_out, apart=apart)


def _tried(
    capture: int, dataset: Dataset, classifier: Classifier, gate: Gate, fold: Fold
) -> Iterator[Try]:
    rng, owner = np.random.default_rng([fold.seed, capture]), dataset.owners[capture]
    conditions = CONDITIONS[: None if fold.drift else -1]
    if not (transmissions := _transmissions(dataset, capture)):
        yield from (Try(capture, condition, False, math.inf, None) for condition in conditions)
    for windows in transmissions:
        noisy = noisier(windows, fold.how, rng)
        views = [windows, noisy.windows]
        views += [shifted(windows, rng.choice([-1, 1]) * fold.drift)] if fold.drift else []
        guesses = guess(
            classifier, gate, np.concatenate(views), np.arange(len(views)).repeat(len(windows))
        )
        for condition, device, strangeness in zip(
            conditions, guesses.devices, guesses.strangeness, strict=True
        ):
            right = device == owner and (noisy.heard or condition != "noisier")
            yield Try(capture, condition, bool(right), float(strangeness), noisy.snr_db)


def _apart(classifier: Classifier, gate: Gate, dataset: Dataset, fold: Fold) -> Iterator[float]:
    """The strangeness of some of each device's labelled captures, to a few of its others."""
    for device in range(len(dataset.devices)):
        own = evenly(fold.split.labeled[dataset.owners[fold.split.labeled] == device], _MOST_APART)
        pieces = [_transmissions(dataset, capture)[0] for capture in own.tolist()]
        features = [examine(classifier, windows)[1] for windows in pieces]
        for number, asked in enumerate(features if len(features) > 1 else ()):
            others = np.concatenate(features[:number] + features[number + 1 :])
            yield replace(gate, exemplars=others[None]).strangeness(asked, 0)


def _transmissions(dataset: Dataset, capture: int) -> list[Samples]:
    """Some of the capture's, since `identify` judges each on its own."""
    (windows,) = dataset.windows(np.array([capture]), 0)
    count = dataset.inventory.captures.transmissions[capture] if dataset.inventory else 1
    pieces = np.array_split(np.arange(len(windows)), max(min(count, len(windows)), 1))
    chosen = evenly(np.arange(len(pieces)), _MOST_TRANSMISSIONS) if len(windows) else ()
    return [windows[evenly(pieces[number], _MOST_WINDOWS)] for number in chosen]
