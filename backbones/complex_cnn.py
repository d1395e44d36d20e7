"""A complex-valued CNN, after Trabelsi et al. (2018).

Channels 2k and 2k + 1 are the real and imaginary parts of one complex channel. Batch norm, ReLU and
pooling take each part on its own.
"""

from dataclasses import dataclass, field
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from rffbench.backbones.layers import GlobalAverage, IqChannels


@dataclass(frozen=True, kw_only=True)
class ComplexCnn:
    """Stages of complex convolution, batch norm, ReLU and pooling."""

    width: int = field(
        default=32,
        metadata={"help": "Complex channels: 16 up to budget quick", "ge": 1, "le": 512},
    )
    stages: int = field(default=4, metadata={"help": "Each halves the length", "ge": 1, "le": 12})

    kinds: ClassVar[tuple[str, ...]] = ("waveform",)
    scaled_down: ClassVar[dict[str, dict[str, object]]] = {"short": {"width": 16}}

    def build(self, shape: tuple[int, ...]) -> tuple[nn.Module, int]:
        layers: list[nn.Module] = [IqChannels()]
        for stage in range(self.stages):
            layers += [
                ComplexConvolution(self.width if stage else 1, self.width, 3 if stage else 7),
                nn.BatchNorm2d(2 * self.width),
                nn.ReLU(inplace=True),
                nn.MaxPool2d((1, 2), ceil_mode=True),
            ]
        return nn.Sequential(*layers, GlobalAverage()), 2 * self.width


class ComplexConvolution(nn.Module):
    """As one real convolution, in which each complex weight is a 2 × 2 block."""

    def __init__(self, inputs: int, outputs: int, size: int) -> None:
        super().__init__()
        self.parts = nn.Parameter(
            torch.randn(2, outputs, inputs * size) / (2 * inputs * size) ** 0.5
        )
        self.size = size

    def forward(self, maps: Tensor) -> Tensor:
        real, imaginary = self.parts.unflatten(2, (-1, 1, self.size))
        rows = [torch.stack(row, dim=2) for row in ((real, -imaginary), (imaginary, real))]
        weight = torch.stack(rows, dim=1).flatten(2, 3).flatten(0, 1)
        return conv2d(maps, weight, padding=(0, self.size // 2))
