"""What a trial does to its training captures beyond splitting them."""

from dataclasses import dataclass, field, replace

import numpy as np

from rffbench.datasets.dataset import Dataset
from rffbench.datasets.split import Split
from rffbench.datasets.types import NO_DEVICE, Indices, Samples, TrainingData

_MOST_COPIES, _ENOUGH_WINDOWS = 8, 8_000


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """Harder conditions, the same for every method."""

    strangers: bool = field(
        default=False, metadata={"help": "The devices of --unknown are in the unlabelled set"}
    )
    imbalance: float = field(
        default=1.0,
        metadata={"help": "Of the unlabelled set: its commonest device to its rarest", "ge": 1},
    )
    drift: float = field(
        default=0.0,
        metadata={"help": "Train for a receiver that is off by up to this, in Hz", "ge": 0},
    )


def draw_strangers(devices: int, count: int, seed: int) -> Indices:
    return np.sort(np.random.default_rng([seed, *b"strangers"]).permutation(devices)[:count])


def arranged(
    split: Split, dataset: Dataset, strangers: Indices, scenario: Scenario, seed: int
) -> Split:
    """With no label on a stranger, and the unlabelled set as the scenario says."""
    owners, rng = dataset.owners, np.random.default_rng([seed, *b"imbalance"])
    unlabeled = split.unlabeled
    if not scenario.strangers:
        unlabeled = unlabeled[~np.isin(owners[unlabeled], strangers)]
    if scenario.imbalance > 1:
        present = rng.permutation(np.setdiff1d(owners[unlabeled], [NO_DEVICE]))
        shares = np.geomspace(1, 1 / scenario.imbalance, len(present))
        for device, share in zip(present, shares, strict=True):
            own = np.flatnonzero(owners[unlabeled] == device)
            unlabeled = np.delete(unlabeled, own[max(1, round(share * len(own))) :])
    labeled = split.labeled[~np.isin(owners[split.labeled], strangers)]
    return replace(split, labeled=labeled, unlabeled=unlabeled)


def drifted(data: TrainingData, hertz: float, seed: int) -> TrainingData:
    """Each capture is shifted in frequency, and each labelled one in several copies."""
    if not hertz:
        return data
    assert data.signal.sample_rate
    rng, most = np.random.default_rng([seed, *b"drift"]), hertz / data.signal.sample_rate
    count = 1 + max(data.labeled_captures.max(), data.unlabeled_captures.max(initial=0))
    copies = min(max(_ENOUGH_WINDOWS // len(data.labeled), 1), _MOST_COPIES)
    # A capture's copies each take one of equal parts of the range.
    shifts = most * (2 * (np.arange(copies)[:, None] + rng.random((copies, count))) / copies - 1)
    captures = np.concatenate([data.labeled_captures + copy * count for copy in range(copies)])
    return replace(
        data,
        labeled=shifted(np.tile(data.labeled, (copies, 1)), shifts.ravel()[captures]),
        targets=np.tile(data.targets, copies),
        labeled_captures=captures,
        unlabeled=shifted(data.unlabeled, rng.uniform(-most, most, count)[data.unlabeled_captures]),
    )


def shifted(windows: Samples, cycles: np.typing.ArrayLike) -> Samples:
    """By so many cycles a sample: one number, or one for each window."""
    turns = np.multiply.outer(np.asarray(cycles), np.arange(windows.shape[-1]), dtype=np.float32)
    moved: Samples = windows * np.exp(np.complex64(2j * np.pi) * turns)
    return moved
