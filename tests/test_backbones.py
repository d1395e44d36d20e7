import pkgutil

import pytest
import torch

from rffbench.backbones.registry import BACKBONES
from rffbench.backbones.resnet1d import ResNet1d
from rffbench.methods.training.network import Network

SHAPES = {"waveform": [(32,), (101,), (1024,)]}


def parameters(backbone, shape, devices):
    return sum(
        weight.numel() for weight in Network(backbone, shape, devices, "float32").parameters()
    )


def test_resnet1d_has_the_parameters_of_figure_9():
    stem = 2 * 64 * 7 + 2 * 64

    def separable(inputs, outputs):
        return 3 * inputs + inputs * outputs + 2 * outputs

    blocks = 2 * separable(64, 64) + separable(64, 128) + 3 * separable(128, 128)
    shortcut, head = 64 * 128 + 2 * 128, 128 * 10 + 10
    assert parameters(ResNet1d(), (1024,), 10) == stem + blocks + shortcut + head == 79_306


@pytest.mark.parametrize("name", BACKBONES)
def test_features_of_any_window(name):
    backbone = pkgutil.resolve_name(BACKBONES[name])()
    for shape in (shape for kind in backbone.kinds for shape in SHAPES[kind]):
        network, features = backbone.build(shape)
        assert network(torch.randn(3, *shape, dtype=torch.complex64)).shape == (3, features)


def test_every_convolution_gets_channels_last():
    network, layouts = Network(ResNet1d(width=8), (64,), 3, "float32"), []
    for module in network.modules():
        if isinstance(module, torch.nn.Conv2d):
            module.register_forward_pre_hook(lambda _, inputs: layouts.append(inputs[0].stride(1)))
    network(torch.randn(4, 64, dtype=torch.complex64))
    assert set(layouts) == {1}
