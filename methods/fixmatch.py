"""FixMatch (Sohn et al., 2020), with the radio augmentations that the consistency paper gave it."""

from dataclasses import dataclass, field
from typing import ClassVar

from rffbench.methods.training.trainer import Losses, Trainer
from rffbench.methods.weak_strong import WeakStrong


@dataclass(frozen=True, kw_only=True)
class FixMatch(WeakStrong):
    """A confident guess on a weak view is the label for a strong view."""

    threshold: float = field(
        default=0.95, metadata={"help": "Confidence that a pseudo-label needs", "ge": 0, "le": 1}
    )

    space: ClassVar[dict[str, object]] = WeakStrong.space | {
        "threshold": {"low": 0.6, "high": 0.99},
        "ratio": [1, 3, 7],
    }

    def train(self, trainer: Trainer) -> None:
        def losses(batch_size: int) -> Losses:
            named, indices, weak, strong = self.passes(trainer, batch_size)
            if len(indices):
                confidence, guesses = weak.max(dim=1)
                accepted = confidence >= self.threshold
                trainer.assign(indices, guesses, accepted)
                named["unlabeled"] = self.consistency(strong, guesses, accepted)
            return named

        trainer.run(losses, cost=1 + self.ratio, paper_epoch_size=self.one_pass(trainer))
