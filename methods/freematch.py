"""FreeMatch (Wang et al., 2023), with the same views as `fixmatch`."""

from dataclasses import dataclass, field
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn.functional import normalize

from rffbench.methods.training.averaging import capped_decay
from rffbench.methods.training.trainer import Losses, Trainer
from rffbench.methods.weak_strong import WeakStrong


@dataclass(frozen=True, kw_only=True)
class FreeMatch(WeakStrong):
    """FixMatch with thresholds that follow the model's confidence, and a term for fairness."""

    momentum: float = field(
        default=0.999, metadata={"help": "Of the thresholds' averages", "ge": 0, "lt": 1}
    )
    fairness: float = field(default=0.01, metadata={"help": "Weight of that term", "ge": 0})
    floor: float = field(default=0.9, metadata={"help": "The least threshold", "ge": 0, "le": 1})

    space: ClassVar[dict[str, object]] = WeakStrong.space | {
        "fairness": {"low": 1e-3, "high": 0.1, "log": True},
        "floor": [0.0, 0.7, 0.9],
        "ratio": [1, 3, 7],
    }
    at_paper_budget: ClassVar[dict[str, object]] = WeakStrong.at_paper_budget | {"floor": 0.0}

    def train(self, trainer: Trainer) -> None:
        beliefs = Beliefs(trainer.devices, self.momentum, self.floor, trainer.device)

        def losses(batch_size: int) -> Losses:
            named, indices, weak, strong = self.passes(trainer, batch_size)
            if len(indices):
                guesses, accepted = beliefs.judge(weak, trainer.choose(beliefs.next_rate))
                trainer.assign(indices, guesses, accepted)
                named["unlabeled"] = self.consistency(strong, guesses, accepted)
                named["fairness"] = self.fairness * beliefs.unfairness(strong, accepted)
            return named

        cost, one_pass = 1 + self.ratio, self.one_pass(trainer)
        trainer.run(losses, cost=cost, state=[beliefs], paper_epoch_size=one_pass)


class Beliefs:
    """Moving averages of the guesses on weak views."""

    def __init__(self, devices: int, momentum: float, floor: float, device: torch.device) -> None:
        self._momentum, self._floor, self._steps = momentum, floor, 0
        self.confidence = torch.full((), 1 / devices, device=device)
        self.probabilities, self.shares = torch.full((2, devices), 1 / devices, device=device)

    def next_rate(self) -> Tensor:
        self._steps += 1
        return torch.tensor(1 - capped_decay(self._momentum, self._steps))

    def judge(self, weak: Tensor, rate: Tensor) -> tuple[Tensor, Tensor]:
        """Take these probabilities in. Give their guesses, and which pass their thresholds."""
        confidence, guesses = weak.max(dim=1)
        self.confidence.lerp_(confidence.mean(), rate)
        self.probabilities.lerp_(weak.mean(dim=0), rate)
        self.shares.lerp_(_votes(weak).mean(dim=0), rate)
        thresholds = self.confidence * self.probabilities / self.probabilities.max()
        return guesses, confidence >= thresholds.clamp(min=self._floor)[guesses]

    def unfairness(self, logits: Tensor, accepted: Tensor) -> Tensor:
        """Minus the cross-entropy between the usual and this batch's probability for each vote,
        with the sign that the paper gives it. A device with no vote in the batch is left out."""
        strong = logits.softmax(dim=1)
        total, votes = (accepted.float() @ each for each in (strong, _votes(strong)))
        usual, now = (
            normalize(amounts * (counts > 0) / counts.clamp(min=1e-12), p=1, dim=0)
            for amounts, counts in ((self.probabilities, self.shares), (total, votes))
        )
        return (usual * torch.where(votes > 0, now, 1).log()).sum()


def _votes(probabilities: Tensor) -> Tensor:
    """One-hot. `one_hot` would wait for the device, to check its input."""
    best = probabilities.argmax(dim=1, keepdim=True)
    return torch.zeros_like(probabilities).scatter(1, best, 1)
