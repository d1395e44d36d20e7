"""Layers in sequence. Two linear neighbours run as one, which saves passes over memory."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d


class Chain(nn.Sequential):
    """In it, only a 1×1 convolution may follow a depthwise one or a pooling of pairs."""

    def forward(self, maps: Tensor) -> Tensor:
        layers, merge = list(self), has_spare_arithmetic(maps)
        while layers:
            match layers:
                case [nn.Conv2d(groups=groups) as first, nn.Conv2d() as pointwise, *rest] if (
                    merge and groups == first.out_channels > 1
                ):
                    maps = _merged(maps, first.weight[:, 0], pointwise, first.stride, first.padding)
                case [nn.AvgPool2d(kernel_size=(1, 2)), nn.Conv2d() as pointwise, *rest] if (
                    merge and not maps.shape[-1] % 2
                ):
                    maps = _merged(maps, pointwise.weight.new_full((2,), 0.5), pointwise, (1, 2), 0)
                case [
                    nn.Conv2d(bias=None) as conv,
                    nn.BatchNorm2d(training=False) as norm,
                    *rest,
                ] if (
                    maps.is_cpu  # a GPU takes longer to launch the folding than to normalise
                ):
                    maps = _folded(maps, conv, norm)
                case [layer, *rest]:
                    maps = layer(maps)
            layers = rest
        return maps


def has_spare_arithmetic(maps: Tensor) -> bool:
    """Tensor cores do a dense convolution sooner than a depthwise and a pointwise one."""
    return maps.is_cuda and torch.is_autocast_enabled("cuda")


def _merged(maps: Tensor, taps: Tensor, pointwise: nn.Conv2d, stride: Any, padding: Any) -> Tensor:
    """Each channel filtered by its `taps`, and then mixed."""
    weight = (pointwise.weight * taps).contiguous(memory_format=torch.channels_last)
    return conv2d(maps, weight, pointwise.bias, stride, padding)


def _folded(maps: Tensor, conv: nn.Conv2d, norm: nn.BatchNorm2d) -> Tensor:
    assert norm.running_mean is not None
    assert norm.running_var is not None
    gain = norm.weight * (norm.running_var + norm.eps).rsqrt()
    weight, bias = conv.weight * gain[:, None, None, None], norm.bias - gain * norm.running_mean
    folded: Tensor = conv._conv_forward(maps, weight, bias)
    return folded
