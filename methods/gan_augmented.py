"""The GAN-based augmentation that the consistency paper compares in Fig. 10.

It names no design. Ours is a conditional GAN with a projection discriminator (Miyato and Koyama,
2018) and the hinge loss, which learns from the labelled windows while the classifier does.
"""

import math
from dataclasses import dataclass, field
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot, relu

from rffbench.methods.supervised import Supervised
from rffbench.methods.training.generator import Generator, player_optimizer
from rffbench.methods.training.trainer import Losses, Trainer


@dataclass(frozen=True, kw_only=True)
class GanAugmented(Supervised):
    """Supervised, on real windows and on those that a GAN generates for each device."""

    lr: float = 0.003
    delay: float = field(
        default=0.5,
        metadata={"help": "Share of training before generated windows join", "ge": 0, "le": 1},
    )
    generator_lr: float = field(default=1e-3, metadata={"help": "Constant, for Adam", "gt": 0})

    space: ClassVar[dict[str, object]] = Supervised.space | {"delay": {"low": 0.2, "high": 0.9}}

    def train(self, trainer: Trainer) -> None:
        generator = Generator(trainer.signal.shape, trainer.devices).to(trainer.device)
        critic = Critic(trainer.signal.shape, trainer.devices).to(trainer.device)
        for_generator, for_critic = (
            player_optimizer(player, self.generator_lr) for player in (generator, critic)
        )

        def follow(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
            optimizer.zero_grad()
            loss.backward(inputs=optimizer.param_groups[0]["params"])
            optimizer.step()

        def losses(batch_size: int) -> Losses:
            windows, targets = trainer.draw_labeled(batch_size)
            generated = generator(batch_size, one_hot(targets, trainer.devices).float())
            follow(for_generator, -critic(generated, targets).mean())
            generated = generated.detach()
            doubt = relu(1 - critic(windows, targets)) + relu(1 + critic(generated, targets))
            follow(for_critic, doubt.mean())
            trainer.log.add(critic_loss=doubt.mean())

            if trainer.choose(lambda: trainer.progress >= self.delay):
                windows = torch.cat([windows[: batch_size // 2], generated[batch_size // 2 :]])
            (output,) = trainer.forward(windows)
            return {"supervised": cross_entropy(output.logits, targets)}

        trainer.run(losses, state=[generator, critic, for_generator, for_critic])


class Critic(nn.Module):
    """How much a window looks like a real one from the given device."""

    WIDTH = 32

    def __init__(self, shape: tuple[int, ...], devices: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv1d(2 * math.prod(shape[:-1]), self.WIDTH, 9, stride=4, padding=4),
            nn.LeakyReLU(0.2),
            nn.Conv1d(self.WIDTH, self.WIDTH, 9, stride=4, padding=4),
            nn.LeakyReLU(0.2),
        )
        self.real = nn.Linear(self.WIDTH, 1)
        self.projection = nn.Embedding(devices, self.WIDTH)

    def forward(self, windows: Tensor, devices: Tensor) -> Tensor:
        parts = torch.stack([windows.real, windows.imag], dim=1).flatten(1, -2)
        features = self.layers(parts).mean(dim=-1)
        score: Tensor = self.real(features)[:, 0] + (self.projection(devices) * features).sum(dim=1)
        return score
