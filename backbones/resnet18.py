"""ResNet-18 (He et al., 2016), and the OFDM paper's variant whose stem sees one subcarrier."""

from dataclasses import dataclass, field
from typing import ClassVar

from torch import nn

from rffbench.backbones import imagenet
from rffbench.backbones.chain import Chain
from rffbench.backbones.inputs import GridImage, Input
from rffbench.backbones.layers import GlobalAverage, Residual

_BLOCKS = {10: (1, 1, 1, 1), 18: (2, 2, 2, 2), 26: (3, 3, 3, 3), 34: (3, 4, 6, 3)}


@dataclass(frozen=True, kw_only=True)
class ResNet18:
    """The image network, on a grid."""

    input: Input = field(default="amplitude-phase", metadata={"help": "What the network is shown"})
    width: int = field(
        default=64,
        metadata={"help": "Of the stem: 16 up to budget quick, 32 above", "ge": 1, "le": 256},
    )
    depth: int = field(default=18, metadata={"help": "Layers: 10, 18, 26 or 34"})
    imagenet: bool = field(
        default=False,
        metadata={"help": "Start from ImageNet weights, which it downloads", "only_to_train": True},
    )

    kinds: ClassVar[tuple[str, ...]] = ("grid", "waveform")
    stem_height: ClassVar[int] = 7
    scaled_down: ClassVar[dict[str, dict[str, object]]] = {
        "short": {"width": 16},
        "standard": {"width": 32},
    }

    def __post_init__(self) -> None:
        if self.depth not in _BLOCKS:
            raise ValueError(f"backbone.depth={self.depth}: should be one of {list(_BLOCKS)}")
        if self.imagenet:
            if (self.width, self.depth) != (64, 18):
                raise ValueError("backbone.imagenet needs backbone.width=64 and backbone.depth=18")
            imagenet.download()  # now, so that a failure comes before any training

    def build(self, shape: tuple[int, ...]) -> tuple[nn.Module, int]:
        image, channels = GridImage(self.input), self.width
        layers = [
            image,
            *_normalized_conv(image.channels, channels, (self.stem_height, 7), stride=2),
            nn.ReLU(inplace=True),
            nn.MaxPool2d(3, stride=2, padding=1),
        ]
        for stage, blocks in enumerate(_BLOCKS[self.depth]):
            for block in range(blocks):
                stride = 2 if stage and not block else 1
                layers.append(_block(channels, stride))
                channels *= stride
        network = Chain(*layers, GlobalAverage())
        if self.imagenet:
            imagenet.load_into(network)
        return network, channels


@dataclass(frozen=True, kw_only=True)
class ResNet18OneD(ResNet18):
    """The OFDM paper's 1dResNet18: the same, with a 1×7 stem."""

    stem_height: ClassVar[int] = 1


def _block(inputs: int, stride: int) -> Residual:
    """A block that strides also doubles the channels."""
    outputs = inputs * stride
    body = Chain(
        *_normalized_conv(inputs, outputs, (3, 3), stride),
        nn.ReLU(inplace=True),
        *_normalized_conv(outputs, outputs, (3, 3), 1),
    )
    return Residual(body, Chain(*_projection(inputs, outputs) if stride > 1 else []))


def _projection(inputs: int, outputs: int) -> list[nn.Module]:
    # With AVX2, torch 2.13's gradient of a strided 1×1 convolution over fewer than 8 channels
    # corrupts memory. Subsampling first is the same function.
    if inputs < 8:
        return [nn.AvgPool2d(1, stride=2), *_normalized_conv(inputs, outputs, (1, 1), 1)]
    return _normalized_conv(inputs, outputs, (1, 1), 2)


def _normalized_conv(
    inputs: int, outputs: int, size: tuple[int, int], stride: int
) -> list[nn.Module]:
    padding = (size[0] // 2, size[1] // 2)
    return [nn.Conv2d(inputs, outputs, size, stride, padding, bias=False), nn.BatchNorm2d(outputs)]
