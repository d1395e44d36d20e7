"""The baseline that every other method must beat."""

from dataclasses import dataclass
from typing import ClassVar

from torch.nn.functional import cross_entropy

from rffbench.methods.network_method import NetworkMethod
from rffbench.methods.training.trainer import Losses, Trainer


@dataclass(frozen=True, kw_only=True)
class Supervised(NetworkMethod):
    """Cross-entropy on the labelled windows alone."""

    at_paper_budget: ClassVar[dict[str, object]] = NetworkMethod.at_paper_budget | {"lr": 1e-3}

    def train(self, trainer: Trainer) -> None:
        def losses(batch_size: int) -> Losses:
            windows, targets = trainer.draw_labeled(batch_size)
            (output,) = trainer.forward(windows)
            return {"supervised": cross_entropy(output.logits, targets)}

        trainer.run(losses)
