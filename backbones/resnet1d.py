"""The consistency paper's network (Fig. 9), as we read it from the text."""

from dataclasses import dataclass, field
from typing import ClassVar

from torch import nn

from rffbench.backbones.chain import Chain
from rffbench.backbones.layers import GlobalAverage, IqChannels, Residual, conv1d

_WIDTH = {"help": "Channels of the stem", "ge": 1, "le": 1024}


@dataclass(frozen=True, kw_only=True)
class ResNet1d:
    """The consistency paper's ResNet of separable convolutions."""

    width: int = field(default=64, metadata=_WIDTH)
    blocks: int = field(
        default=2,
        metadata={"help": "Convolution blocks, with a downsampling between each", "ge": 1, "le": 6},
    )

    kinds: ClassVar[tuple[str, ...]] = ("waveform",)

    def build(self, shape: tuple[int, ...]) -> tuple[nn.Module, int]:
        channels = self.width
        layers = [
            IqChannels(),
            conv1d(2, channels, 7, stride=2),
            nn.BatchNorm2d(channels),
            nn.ReLU(inplace=True),
            _convolution_block(channels),
        ]
        for _ in range(self.blocks - 1):
            layers += [_downsampling_block(channels), _convolution_block(2 * channels)]
            channels *= 2
        return Chain(*layers, GlobalAverage()), channels


@dataclass(frozen=True, kw_only=True)
class SlimResNet1d(ResNet1d):
    """A quarter of that width, for short budgets."""

    width: int = field(default=16, metadata=_WIDTH)


def _convolution_block(channels: int) -> Residual:
    return Residual(_body(channels, channels, stride=1), nn.Identity())


def _downsampling_block(channels: int) -> Residual:
    """ResNet-D: the shortcut averages before it widens, so it skips no sample."""
    shortcut = Chain(
        nn.AvgPool2d((1, 2), ceil_mode=True),
        conv1d(channels, 2 * channels, 1),
        nn.BatchNorm2d(2 * channels),
    )
    return Residual(_body(channels, 2 * channels, stride=2), shortcut)


def _body(inputs: int, outputs: int, stride: int) -> Chain:
    return Chain(
        *_separable(inputs, outputs, stride),
        nn.ReLU(inplace=True),
        *_separable(outputs, outputs, 1),
    )


def _separable(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
    return [
        conv1d(inputs, inputs, 3, stride, groups=inputs),
        conv1d(inputs, outputs, 1),
        nn.BatchNorm2d(outputs),
    ]
