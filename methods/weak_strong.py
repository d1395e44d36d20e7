"""What FixMatch and its descendants share: a guess on a weak view is the label for a strong one."""

from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from rffbench.methods.augmentations.augmenter import Augmentation
from rffbench.methods.network_method import NetworkMethod
from rffbench.methods.training.trainer import Losses, Trainer


@dataclass(frozen=True, kw_only=True)
class WeakStrong(NetworkMethod):
    augment: Augmentation = "rotate"  # the weak view
    batch_size: int = 8
    ema: float = 0.999
    strong: Augmentation = field(default="composite", metadata={"help": "The strong view"})
    ratio: int = field(
        default=7, metadata={"help": "Unlabelled windows to a labelled one", "ge": 1, "le": 64}
    )
    weight: float = field(default=1.0, metadata={"help": "Of the unlabelled loss", "ge": 0})

    uses_unlabeled = True

    def passes(self, trainer: Trainer, batch_size: int) -> tuple[Losses, Tensor, Tensor, Tensor]:
        """The supervised loss; and of the unlabelled windows, their indices, the probabilities of
        their weak views and the logits of their strong ones."""
        windows, targets = trainer.draw_labeled(batch_size)
        unlabeled, indices = trainer.draw_unlabeled(self.ratio * batch_size)
        labeled, strong = trainer.forward(windows, trainer.augment(unlabeled, self.strong))
        weak = strong.logits  # empty, if there are none
        if len(unlabeled):
            weak = self.guess(trainer, trainer.augment(unlabeled, self.augment))
        return {"supervised": cross_entropy(labeled.logits, targets)}, indices, weak, strong.logits

    @torch.no_grad()
    def guess(self, trainer: Trainer, weak: Tensor) -> Tensor:
        """Probabilities from the live network, in training mode."""
        return trainer.forward(weak)[0].logits.softmax(dim=1)

    def consistency(self, strong: Tensor, guesses: Tensor, accepted: Tensor) -> Tensor:
        """From the strong views' logits. The mean is over all of them, accepted or not."""
        return self.weight * (cross_entropy(strong, guesses, reduction="none") * accepted).mean()

    def one_pass(self, trainer: Trainer) -> float:
        """The labelled windows that are drawn in an epoch of the paper budget."""
        return max(len(trainer.labeled), len(trainer.unlabeled) / self.ratio)
