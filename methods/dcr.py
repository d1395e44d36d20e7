"""Dual consistency regularisation for emitter identification, as its authors' code has it."""

from dataclasses import dataclass, field
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from rffbench.methods.augmentations.augmenter import Augmentation
from rffbench.methods.fixmatch import FixMatch
from rffbench.methods.training.trainer import Losses, Trainer

_TURNS = (1, 1j, -1, -1j)


@dataclass(frozen=True, kw_only=True)
class Dcr(FixMatch):
    """FixMatch over all four quarter turns of each window, with a centre loss."""

    augment: Augmentation = "none"  # before the turns
    strong: Augmentation = "cutout"
    ratio: int = 1
    batch_size: int = 16
    ema: float = 0.0
    tta: bool = True
    center_weight: float = field(default=0.001, metadata={"help": "Of the centre loss", "ge": 0})

    space: ClassVar[dict[str, object]] = FixMatch.space | {
        "center_weight": {"low": 1e-4, "high": 0.1, "log": True},
    }

    def train(self, trainer: Trainer) -> None:
        shape = (trainer.devices, trainer.network.features)
        centers = nn.Parameter(torch.zeros(shape, device=trainer.device))

        def losses(batch_size: int) -> Losses:
            windows, targets = trainer.draw_labeled(batch_size)
            unlabeled, indices = trainer.draw_unlabeled(self.ratio * batch_size)
            turned, targets = _turned(trainer.augment(unlabeled, self.augment)), targets.repeat(4)
            labeled, strong = trainer.forward(
                _turned(windows), trainer.augment(turned, self.strong)
            )
            distances = (normalize(labeled.features) - centers[targets]).square().sum(dim=1)
            named = {
                "supervised": cross_entropy(labeled.logits, targets),
                "center": self.center_weight * distances.mean() / 2,
            }
            if len(unlabeled):
                confidence, guesses = self.guess(trainer, turned).max(dim=1)
                accepted = confidence >= self.threshold
                trainer.assign(indices, guesses[: len(indices)], accepted[: len(indices)])
                named["unlabeled"] = self.consistency(strong.logits, guesses, accepted)
            return named

        cost, one_pass = len(_TURNS) * (1 + self.ratio), self.one_pass(trainer)
        trainer.run(losses, cost=cost, extra=[centers], paper_epoch_size=one_pass)


def _turned(windows: Tensor) -> Tensor:
    return torch.cat([windows * turn for turn in _TURNS])
