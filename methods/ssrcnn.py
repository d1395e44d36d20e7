"""SSRCNN (Dong et al.), a baseline of the consistency paper. It uses no augmentation."""

from dataclasses import dataclass, field
from typing import ClassVar

import torch
from torch import nn
from torch.nn.functional import cross_entropy, kl_div

from rffbench.methods.network_method import NetworkMethod
from rffbench.methods.training.trainer import Losses, Trainer


@dataclass(frozen=True, kw_only=True)
class Ssrcnn(NetworkMethod):
    """Consistency under noise, a centre loss, and pseudo-labels with no threshold."""

    lr: float = 0.03
    batch_size: int = 64
    center_weight: float = field(default=0.003, metadata={"help": "Of the centre loss", "ge": 0})
    delay: float = field(
        default=1 / 7, metadata={"help": "Share of training before pseudo-labels", "ge": 0, "le": 1}
    )

    space: ClassVar[dict[str, object]] = NetworkMethod.space | {
        "center_weight": {"low": 3e-4, "high": 0.03, "log": True},
        "delay": {"low": 0.0, "high": 0.8},
    }
    uses_unlabeled = True

    def train(self, trainer: Trainer) -> None:
        shape = (trainer.devices, trainer.network.features)
        centers = nn.Parameter(torch.zeros(shape, device=trainer.device))

        def losses(batch_size: int) -> Losses:
            windows, targets = trainer.draw_labeled(batch_size)
            unlabeled, indices = trainer.draw_unlabeled(batch_size)
            labeled, clean, noisy = trainer.forward(
                windows, unlabeled, trainer.augment(unlabeled, "noise")
            )
            distances = (labeled.features - centers[targets]).square().sum(dim=1)
            named = {
                "supervised": cross_entropy(labeled.logits, targets),
                "center": self.center_weight * distances.mean() / 2,
            }
            if len(unlabeled):
                # KL(clean ‖ noisy), with gradients through both.
                log_clean, log_noisy = clean.logits.log_softmax(1), noisy.logits.log_softmax(1)
                loss = kl_div(log_noisy, log_clean, reduction="batchmean", log_target=True)
                if trainer.choose(lambda: trainer.progress >= self.delay):
                    guesses = clean.logits.argmax(dim=1)
                    trainer.assign(indices, guesses, torch.ones_like(guesses, dtype=torch.bool))
                    loss = loss + cross_entropy(clean.logits, guesses)
                named["unlabeled"] = loss
            return named

        trainer.run(losses, cost=3, extra=[centers])
