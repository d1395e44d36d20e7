"""The base of every method that trains a network."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from rffbench.datasets.types import Signal, TrainingData
from rffbench.methods.augmentations.augmenter import NEED_SUBCARRIERS
from rffbench.methods.method import Context, Fit, Method
from rffbench.methods.training.recipe import Recipe
from rffbench.methods.training.trainer import Diverged, Trainer


@dataclass(frozen=True, kw_only=True)
class NetworkMethod(Method, Recipe):
    """Subclass this and write `train`. The shared settings come from `Recipe`."""

    uses_backbone: ClassVar[bool] = True
    at_paper_budget: ClassVar[dict[str, object]] = {
        "lr": 3e-4,
        "schedule": "constant",
        "batch_size": 32,
    }
    space: ClassVar[dict[str, object]] = {
        "lr": {"low": 3e-4, "high": 0.1, "log": True},
        "batch_size": [8, 16, 32, 64],
    }

    @abstractmethod
    def train(self, trainer: Trainer) -> None:
        """Call `trainer.run` with the losses of one step: once, or once for each phase."""

    def objection(self, signal: Signal) -> str | None:
        permutes = any(name in vars(self).values() for name in ("permute", "composite"))
        if (permutes or signal.kind == "waveform") and self.segments > signal.shape[-1]:
            return f"a window of {signal.shape[-1]} cannot be cut into {self.segments} segments"
        for name in NEED_SUBCARRIERS:
            if signal.kind != "grid" and name in vars(self).values():
                return f"the augmentation {name} needs a grid's subcarriers"
        return None

    def fit(self, data: TrainingData, context: Context) -> Fit:
        trainer = Trainer(self, data, context, self.uses_unlabeled)
        try:
            self.train(trainer)
        except Diverged:
            return trainer.report(classifier=None)
        return trainer.report(trainer.classifier())
