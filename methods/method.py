"""What every method provides, with or without a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from rffbench.backbones.backbone import Backbone
from rffbench.datasets.types import Indices, Samples, Signal, TrainingData

Probabilities = NDArray[np.float32]
Classifier = Callable[[Samples], Probabilities]  # (n, *shape) to (n, devices), each row on its own
Curves = dict[str, list[tuple[int, float]]]  # name -> (windows trained on, value)


class Unsuited(Exception):
    """The training signals are not of a kind that the method can use. The message says why."""


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a trial lends its method. Torch's generator is already seeded."""

    seed: int
    budget: int | None  # windows that get a backward pass; None is the paper's schedule
    backbone: Backbone | None
    device: str = "cpu"
    precision: str = "float32"
    progress: Callable[[float], object] = lambda _share: None
    # At most one file, for the first training that asks: a second could not tell whose it is.
    checkpoints: Iterator[Path] = field(default_factory=lambda: iter(()))


@dataclass(frozen=True, kw_only=True)
class Fit:
    """What a method hands back. Only `bench` knows whether any of it is right."""

    classifier: Classifier | None  # None if training diverged
    windows: int = 0
    forward_windows: int = 0
    curves: Curves = field(default_factory=dict)
    pseudo_labels: Indices | None = None  # each unlabelled window's last, or NO_DEVICE
    engaged: bool = False  # its unlabelled loss was ever above zero
    earlier_seconds: float = 0.0  # of training, before the checkpoint that it went on from


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """Subclass this as a frozen dataclass. Its fields are the settings."""

    uses_backbone: ClassVar[bool] = False
    caveat: ClassVar[str] = ""  # printed under every table that shows the method
    at_paper_budget: ClassVar[dict[str, object]] = {}  # defaults that differ there
    # What a sweep tries for each setting: a list, or {"low": …, "high": …, "log": True}.
    space: ClassVar[dict[str, object]] = {}

    @property
    def uses_unlabeled(self) -> bool:
        return False

    def objection(self, signal: Signal) -> str | None:
        """Why this method cannot run on such windows, if it cannot."""
        return None

    @abstractmethod
    def fit(self, data: TrainingData, context: Context) -> Fit: ...
