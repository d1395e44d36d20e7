"""Algorithm 1 of "Semi-Supervised RF Fingerprinting with Consistency-Based Regularization".

The numbers in the comments are its lines. The pseudo-label comes from the perturbed window and the
loss is taken on the clean one, the reverse of FixMatch.
"""

from dataclasses import dataclass, field
from typing import ClassVar

import torch
from torch.nn.functional import cross_entropy

from rffbench.datasets.types import NO_DEVICE
from rffbench.methods.augmentations.augmenter import Augmentation
from rffbench.methods.network_method import NetworkMethod
from rffbench.methods.training.sampling import Deck
from rffbench.methods.training.trainer import Losses, Trainer


@dataclass(frozen=True, kw_only=True)
class Proposal(NetworkMethod):
    """The consistency paper's method: pseudo-labels from perturbed windows, renewed each epoch."""

    augment: Augmentation = "composite"  # g
    lr: float = 0.003
    batch_size: int = 16
    kappa: float = field(
        default=0.5, metadata={"help": "Weight of the previous prediction", "ge": 0, "le": 1}
    )
    tau: float = field(
        default=0.7, metadata={"help": "Confidence that a pseudo-label needs", "ge": 0, "le": 1}
    )

    space: ClassVar[dict[str, object]] = NetworkMethod.space | {
        "kappa": {"low": 0.0, "high": 0.75},
        "tau": {"low": 0.5, "high": 0.95},
    }
    uses_unlabeled = True

    def train(self, trainer: Trainer) -> None:
        unlabeled, count = trainer.unlabeled, len(trainer.unlabeled)
        # An epoch of a short budget relabels the next slice, no larger than itself.
        upcoming = torch.arange(count, device=trainer.device)
        slice_size = trainer.epoch_windows or count

        pseudo_labeled, pseudo_labels = Deck(torch.arange(0)), torch.zeros_like(upcoming)  # 1
        previous = torch.zeros(count, trainer.devices, device=trainer.device)

        def losses(batch_size: int) -> Losses:
            windows, targets = trainer.draw_labeled(batch_size)
            chosen = trainer.choose(lambda: pseudo_labeled.deal_up_to(batch_size))
            augmented, clean = trainer.forward(windows, unlabeled[chosen])
            named = {"supervised": cross_entropy(augmented.logits, targets)}  # 3
            if len(chosen):
                named["unlabeled"] = cross_entropy(clean.logits, pseudo_labels[chosen])  # 4
            return named

        def relabel() -> None:
            if not count:
                return
            chosen = upcoming[:slice_size].clone()  # 9
            upcoming.copy_(upcoming.roll(-slice_size))
            perturbed = trainer.augment(unlabeled[chosen], self.augment, perturb=True)
            current = trainer.predict(perturbed)  # 10
            mixed = self.kappa * previous[chosen] + (1 - self.kappa) * current  # 11
            previous[chosen] = current
            confidence, guesses = mixed.max(dim=1)
            pseudo_labels.copy_(trainer.assign(chosen, guesses, confidence > self.tau))  # 12, 13
            pseudo_labeled.refill((pseudo_labels != NO_DEVICE).nonzero().flatten())  # 8, 14

        state = [upcoming, previous, pseudo_labels, pseudo_labeled]
        trainer.run(losses, cost=2, after_epoch=relabel, state=state)  # 2, 5, 6, 7
