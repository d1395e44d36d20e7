"""The baseline that every other method must beat."""

from dataclasses import dataclass
from typing import ClassVar

from rffbench.methods.network_method import NetworkMethod
from rffbench.methods.training.trainer import Trainer


@dataclass(frozen=True, kw_only=True)
class Supervised(NetworkMethod):
    """Cross-entropy on the labelled windows alone."""

    space: ClassVar[dict[str, object]] = NetworkMethod.space | {
        "weight_decay": [0.0, 0.01, 0.1, 1.0],
    }
    at_paper_budget: ClassVar[dict[str, object]] = NetworkMethod.at_paper_budget | {"lr": 1e-3}

    def train(self, trainer: Trainer) -> None:
        trainer.run(trainer.supervised_losses)
