"""Layers that backbones share.

A waveform travels as an image one row high, `(n, channels, 1, samples)`, with the channels last in
memory. `Conv2d` in that layout is faster than `Conv1d`, which has no such layout.
"""

import torch
from torch import Tensor, nn


class IqChannels(nn.Module):
    """Complex `(n, samples)` as real `(n, 2, 1, samples)`. It is a view, already channels-last."""

    def forward(self, windows: Tensor) -> Tensor:
        return torch.view_as_real(windows).unsqueeze(1).permute(0, 3, 1, 2)


class Residual(nn.Module):
    def __init__(self, body: nn.Module, shortcut: nn.Module) -> None:
        super().__init__()
        self.body, self.shortcut = body, shortcut

    def forward(self, maps: Tensor) -> Tensor:
        summed: Tensor = self.body(maps).add_(self.shortcut(maps))
        return summed.relu_()


class GlobalAverage(nn.Module):
    """`(n, channels, height, width)` to `(n, channels)`."""

    def forward(self, maps: Tensor) -> Tensor:
        # The gradient of this sum is a channels-last view. That of a mean would be a copy.
        _, _, height, width = maps.shape
        return maps.permute(0, 2, 3, 1).sum(dim=(1, 2)) / (height * width)


def conv1d(
    inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1, bias: bool = False
) -> nn.Conv2d:
    """A convolution along the last axis, padded to keep the length."""
    return nn.Conv2d(
        inputs, outputs, (1, size), (1, stride), (0, size // 2), groups=groups, bias=bias
    )
