"""Layers in sequence, each computed in the way that its device does fastest."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d


class Chain(nn.Sequential):
    """In it, only a 1×1 convolution may follow a depthwise one or a pooling of pairs, and
    a convolution before a batch norm has no bias."""

    def forward(self, maps: Tensor) -> Tensor:
        layers, on_cpu, merge = list(self), maps.is_cpu, in_bfloat16(maps, "cuda")
        while layers:
            match layers:
                # Tensor cores do one dense convolution sooner than two sparse steps.
                case [nn.Conv2d() as conv, nn.Conv2d() as mix, *rest] if merge and conv.groups > 1:
                    maps = _merged(maps, conv.weight[:, 0], mix, conv.stride, conv.padding)
                case [nn.AvgPool2d(kernel_size=(1, 2)), nn.Conv2d() as mix, *rest] if (
                    merge and not maps.shape[-1] % 2
                ):
                    maps = _merged(maps, mix.weight.new_full((2,), 0.5), mix, (1, 2), 0)
                # Here the gradient of a strided depthwise convolution has only a slow kernel.
                case [nn.Conv2d(stride=(1, 2), training=True) as conv, *rest] if (
                    conv.groups > 1 and in_bfloat16(maps, "cpu") and torch.is_grad_enabled()
                ):
                    maps = _subsampled(maps, conv)
                # This saves a pass over memory. A GPU would take longer to launch it.
                case [nn.Conv2d() as conv, nn.BatchNorm2d(training=False) as norm, *rest] if on_cpu:
                    maps = _folded(maps, conv, norm)
                case [layer, *rest]:
                    maps = layer(maps)
            layers = rest
        return maps


def in_bfloat16(maps: Tensor, device: str) -> bool:
    return maps.device.type == device and torch.is_autocast_enabled(device)


def _merged(maps: Tensor, taps: Tensor, mix: nn.Conv2d, stride: Any, padding: Any) -> Tensor:
    """Each channel filtered by its `taps`, and then mixed."""
    weight = (mix.weight * taps).contiguous(memory_format=torch.channels_last)
    return conv2d(maps, weight, mix.bias, stride, padding)


def _subsampled(maps: Tensor, conv: nn.Conv2d) -> Tensor:
    every = conv2d(maps, conv.weight, conv.bias, 1, conv.padding, groups=conv.groups)
    return every.permute(0, 2, 3, 1)[:, :, ::2].contiguous().permute(0, 3, 1, 2)


def _folded(maps: Tensor, conv: nn.Conv2d, norm: nn.BatchNorm2d) -> Tensor:
    assert norm.running_mean is not None
    assert norm.running_var is not None
    gain = norm.weight * (norm.running_var + norm.eps).rsqrt()
    weight, bias = conv.weight * gain[:, None, None, None], norm.bias - gain * norm.running_mean
    folded: Tensor = conv._conv_forward(maps, weight, bias)
    return folded
