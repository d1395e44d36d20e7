"""The network that SSRCNN's authors use."""

from dataclasses import dataclass, field
from typing import ClassVar

from torch import nn

from rffbench.backbones.chain import Chain
from rffbench.backbones.layers import IqChannels, conv1d

_KERNELS = (5, 3, 3)


@dataclass(frozen=True, kw_only=True)
class SsrcnnNet:
    """SSRCNN's own network: three convolution stages and a dense layer."""

    width: int = field(default=32, metadata={"help": "Channels of a stage", "ge": 1, "le": 1024})
    features: int = field(default=100, metadata={"help": "Of the dense layer", "ge": 1, "le": 4096})
    dropout: float = field(default=0.5, metadata={"help": "After that layer", "ge": 0, "lt": 1})

    kinds: ClassVar[tuple[str, ...]] = ("waveform",)

    def build(self, shape: tuple[int, ...]) -> tuple[nn.Module, int]:
        layers: list[nn.Module] = [IqChannels()]
        for stage, size in enumerate(_KERNELS):
            layers += [
                conv1d(self.width if stage else 2, self.width, size),
                nn.BatchNorm2d(self.width),
                nn.LeakyReLU(inplace=True),
                nn.MaxPool2d((1, 2)),
            ]
        layers += [
            nn.Flatten(),
            nn.Linear(self.width * (shape[-1] // 2 ** len(_KERNELS)), self.features),
            nn.LeakyReLU(inplace=True),
            nn.Dropout(self.dropout),
        ]
        return Chain(*layers), self.features
