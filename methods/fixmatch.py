"""FixMatch (Sohn et al., 2020), with the radio augmentations that the consistency paper gave it."""

from dataclasses import dataclass, field

import torch
from torch.nn.functional import cross_entropy

from rffbench.methods.augmentations.augmenter import Augmentation
from rffbench.methods.network_method import NetworkMethod
from rffbench.methods.training.trainer import Losses, Trainer


@dataclass(frozen=True, kw_only=True)
class FixMatch(NetworkMethod):
    """A confident guess on a weak view is the label for a strong view."""

    augment: Augmentation = "rotate"  # the weak view
    batch_size: int = 8
    ema: float = 0.999
    strong: Augmentation = field(default="composite", metadata={"help": "The strong view"})
    ratio: int = field(
        default=7, metadata={"help": "Unlabelled windows to a labelled one", "ge": 1, "le": 64}
    )
    threshold: float = field(
        default=0.95, metadata={"help": "Confidence that a pseudo-label needs", "ge": 0, "le": 1}
    )
    weight: float = field(default=1.0, metadata={"help": "Of the unlabelled loss", "ge": 0})

    uses_unlabeled = True

    def train(self, trainer: Trainer) -> None:
        def losses(batch_size: int) -> Losses:
            windows, targets = trainer.draw_labeled(batch_size)
            unlabeled, indices = trainer.draw_unlabeled(self.ratio * batch_size)
            labeled, strong = trainer.forward(windows, trainer.augment(unlabeled, self.strong))
            named = {"supervised": cross_entropy(labeled.logits, targets)}
            if len(unlabeled):
                with torch.no_grad():
                    (weak,) = trainer.forward(trainer.augment(unlabeled, self.augment))
                confidence, guesses = weak.logits.softmax(dim=1).max(dim=1)
                accepted = confidence >= self.threshold
                trainer.assign(indices, guesses, accepted)
                each = cross_entropy(strong.logits, guesses, reduction="none")
                named["unlabeled"] = self.weight * (each * accepted).mean()  # over all of them
            return named

        one_pass = max(len(trainer.labeled), len(trainer.unlabeled) / self.ratio)
        trainer.run(losses, cost=1 + self.ratio, paper_epoch_size=one_pass)
