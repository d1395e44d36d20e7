"""The method of "OFDM Emitter Identification Method Based on Data Augmentation and Contrastive
Learning", section 3.4: pretrain the backbone with InfoNCE, then fine-tune it all on the labels."""

from dataclasses import dataclass, field
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from rffbench.methods.augmentations.augmenter import Augmentation
from rffbench.methods.network_method import NetworkMethod
from rffbench.methods.training.sampling import Deck
from rffbench.methods.training.trainer import Losses, Trainer


@dataclass(frozen=True, kw_only=True)
class Contrastive(NetworkMethod):
    """The OFDM paper's method: InfoNCE pretraining on all windows, then fine-tuning."""

    batch_size: int = 16
    view: Augmentation | None = field(
        default=None, metadata={"help": "The positive: random on a grid, composite on a waveform"}
    )
    pretrain: float = field(
        default=0.375,  # 30 epochs of two views, beside 100 of one
        metadata={"help": "Its share of the budget; 0 skips it", "ge": 0, "le": 0.9},
    )
    pretrain_rate: float = field(
        default=0.1, metadata={"help": "Its learning rate, as a share of lr", "gt": 0}
    )
    temperature: float = field(default=0.1, metadata={"help": "Of InfoNCE", "gt": 0})
    projection: int = field(
        default=128, metadata={"help": "Outputs of its head; 0 for none", "ge": 0, "le": 4096}
    )

    space: ClassVar[dict[str, object]] = NetworkMethod.space | {
        "pretrain": {"low": 0.1, "high": 0.7},
        "temperature": {"low": 0.03, "high": 1.0, "log": True},
    }
    at_paper_budget: ClassVar[dict[str, object]] = NetworkMethod.at_paper_budget | {
        "optimizer": "sgd",
        "lr": 1e-2,
    }

    @property
    def uses_unlabeled(self) -> bool:
        return self.pretrain > 0

    def train(self, trainer: Trainer) -> None:
        if self.pretrain:
            self._pretrain(trainer)
        trainer.run(
            trainer.supervised_losses,
            share=1 - self.pretrain,
            paper_epochs=100,
            paper_epoch_size=len(trainer.labeled),
        )

    def _pretrain(self, trainer: Trainer) -> None:
        windows = torch.cat([trainer.labeled, trainer.unlabeled])
        deck = Deck(torch.arange(len(windows)))
        view = self.view or ("random" if trainer.signal.kind == "grid" else "composite")
        width = trainer.network.features
        head = nn.Sequential()
        if self.projection:
            head.extend([nn.Linear(width, width), nn.ReLU(), nn.Linear(width, self.projection)])
        head.to(trainer.device)

        def losses(batch_size: int) -> Losses:
            clean = windows[trainer.choose(lambda: deck.deal_distinct(batch_size))]
            query, key = trainer.forward(clean, trainer.augment(clean, view, perturb=True))
            return {
                "unlabeled": info_nce(head(query.features), head(key.features), self.temperature)
            }

        trainer.run(
            losses,
            cost=2,
            extra=head.parameters(),
            state=[deck],
            share=self.pretrain,
            lr=self.lr * self.pretrain_rate,
            paper_epochs=30,
            paper_epoch_size=len(windows),
        )


def info_nce(queries: Tensor, positives: Tensor, temperature: float) -> Tensor:
    """Equation 2 on `(n, features)`, at unit length. A query's negatives are the other queries."""
    queries, positives = normalize(queries), normalize(positives)
    similarity = (queries @ queries.T).diagonal_scatter((queries * positives).sum(dim=1))
    return cross_entropy(
        similarity / temperature, torch.arange(len(queries), device=queries.device)
    )
