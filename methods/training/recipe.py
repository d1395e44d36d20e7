"""The settings that all network methods share. `--set train.KEY=VALUE` sets one for them all."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import torch
from torch import nn

from rffbench.methods.augmentations.augmenter import Augmentation

_WARM_UP = 0.05


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Shared by every method that trains a network."""

    optimizer: Literal["adam", "sgd"] = field(
        default="adam", metadata={"help": "SGD has a momentum of 0.9"}
    )
    lr: float = field(default=0.01, metadata={"help": "Peak learning rate", "gt": 0})
    weight_decay: float = field(default=0.0, metadata={"help": "Decoupled under Adam", "ge": 0})
    schedule: Literal["cosine", "constant"] = field(
        default="cosine", metadata={"help": "Cosine warms up over the first 5%"}
    )
    batch_size: int = field(
        default=32, metadata={"help": "Labelled windows a step", "ge": 2, "le": 4096}
    )
    augment: Augmentation = field(default="none", metadata={"help": "Of labelled windows"})
    segments: int = field(default=2, metadata={"help": "k, of the permutation", "ge": 2})
    noise: float = field(
        default=0.02, metadata={"help": "Added noise, as a share of a window's energy", "ge": 0}
    )
    reranks: int = field(
        default=8, metadata={"help": "N, the orders that rerank draws from", "ge": 1, "le": 10**5}
    )
    ema: float = field(
        default=0.0, metadata={"help": "Decay of the scored weights' average", "ge": 0, "lt": 1}
    )
    tta: bool = field(default=False, metadata={"help": "Average predictions over rotations"})

    def make_optimizer(self, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        """On a GPU its rate is a tensor, which a recorded step reads anew."""
        weights = list(parameters)
        on_gpu, decay = weights[0].is_cuda, self.weight_decay
        rate = weights[0].new_full((), self.lr) if on_gpu else self.lr
        if self.optimizer == "sgd":
            return torch.optim.SGD(weights, rate, momentum=0.9, weight_decay=decay, fused=True)
        return torch.optim.AdamW(weights, rate, weight_decay=decay, fused=True, capturable=on_gpu)

    def rate_factor(self, progress: float) -> float:
        """The share of the peak learning rate when this share of a phase is done."""
        if self.schedule == "constant":
            return 1.0
        if progress < _WARM_UP:
            return 0.1 + 0.9 * progress / _WARM_UP
        return (1 + math.cos(math.pi * (progress - _WARM_UP) / (1 - _WARM_UP))) / 2


def set_rate(optimizer: torch.optim.Optimizer, rate: float) -> None:
    for group in optimizer.param_groups:
        group["lr"] = group["lr"].fill_(rate) if torch.is_tensor(group["lr"]) else rate
