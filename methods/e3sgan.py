"""E3SGAN (Zhou et al., 2020), a baseline of the consistency paper.

We have neither its text nor its code. This is the standard semi-supervised GAN (Salimans et al.,
2016) on raw IQ: the classifier is also the discriminator, and the generator matches features.
"""

from dataclasses import dataclass, field
from typing import ClassVar

import torch
from torch.nn.functional import cross_entropy, mse_loss, softplus

from rffbench.methods.network_method import NetworkMethod
from rffbench.methods.training.generator import Generator, player_optimizer
from rffbench.methods.training.trainer import Losses, Trainer


@dataclass(frozen=True, kw_only=True)
class E3sgan(NetworkMethod):
    """A semi-supervised GAN whose classifier also tells real windows from generated ones."""

    batch_size: int = 16
    weight: float = field(default=1.0, metadata={"help": "Of the real-or-fake loss", "ge": 0})
    generator_lr: float = field(default=1e-3, metadata={"help": "Constant, for Adam", "gt": 0})

    space: ClassVar[dict[str, object]] = NetworkMethod.space | {
        "weight": {"low": 0.03, "high": 3.0, "log": True},
        "generator_lr": {"low": 1e-4, "high": 0.01, "log": True},
    }
    uses_unlabeled = True
    caveat: ClassVar[str] = "is a reconstruction: the standard semi-supervised GAN"

    def train(self, trainer: Trainer) -> None:
        generator = Generator(trainer.signal.shape).to(trainer.device)
        optimizer = player_optimizer(generator, self.generator_lr)

        def losses(batch_size: int) -> Losses:
            windows, targets = trainer.draw_labeled(batch_size)
            draw = trainer.draw_unlabeled if len(trainer.unlabeled) else trainer.draw_labeled
            generated = generator(batch_size)
            # Cut here, so that each player follows its own loss from the one shared pass.
            shown = generated.detach().requires_grad_()
            labeled, real, fake = trainer.forward(windows, draw(batch_size)[0], shown)

            matching = mse_loss(fake.features.mean(dim=0), real.features.mean(dim=0).detach())
            optimizer.zero_grad()
            generated.backward(torch.autograd.grad(matching, shown, retain_graph=True))
            optimizer.step()
            trainer.log.add(generator_loss=matching)

            # A window is real with probability Z / (Z + 1), where Z sums exp(logits).
            doubted = softplus(-real.logits.logsumexp(dim=1)).mean()
            believed = softplus(fake.logits.logsumexp(dim=1)).mean()
            return {
                "supervised": cross_entropy(labeled.logits, targets),
                "unlabeled": self.weight * (doubted + believed) / 2,
            }

        trainer.run(losses, cost=3, state=[generator, optimizer])
