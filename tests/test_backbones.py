import os
import pkgutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.nn import functional

from rffbench.backbones import imagenet
from rffbench.backbones.complex_cnn import ComplexConvolution
from rffbench.backbones.inputs import GridImage
from rffbench.backbones.registry import BACKBONES
from rffbench.backbones.resnet1d import ResNet1d
from rffbench.backbones.resnet18 import ResNet18, ResNet18OneD
from rffbench.methods.training.network import Network

SHAPES = {"waveform": [(32,), (101,), (1024,)], "grid": [(1, 2), (30, 32), (108, 33)]}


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


def test_a_complex_convolution_is_numpys():
    layer, signals = ComplexConvolution(2, 3, 5), torch.randn(2, 40, dtype=torch.complex64)
    maps = torch.view_as_real(signals).permute(0, 2, 1).reshape(1, 4, 1, 40)
    real, imaginary = layer(maps).detach().reshape(3, 2, 40).unbind(1)
    kernels = torch.complex(*layer.parts.detach()).reshape(3, 2, 5).flip(-1)
    expected = [
        sum(np.convolve(*pair, "same") for pair in zip(signals, each, strict=True))
        for each in kernels
    ]
    np.testing.assert_allclose(torch.complex(real, imaginary), expected, atol=1e-5)


def test_every_convolution_gets_channels_last():
    network, layouts = Network(ResNet1d(width=8), (64,), 3, "float32"), []
    for module in network.modules():
        if isinstance(module, torch.nn.Conv2d):
            module.register_forward_pre_hook(lambda _, inputs: layouts.append(inputs[0].stride(1)))
    network(torch.randn(4, 64, dtype=torch.complex64))
    assert set(layouts) == {1}


def test_resnet18_has_the_published_parameters():
    """11,689,512 for ImageNet (three colours, 1,000 classes), and 21,797,672 at depth 34."""
    third_colour = 64 * 7 * 7
    assert parameters(ResNet18(), (108, 1200), 1000) == 11_689_512 - third_colour
    assert parameters(ResNet18(depth=34), (108, 1200), 1000) == 21_797_672 - third_colour
    assert parameters(ResNet18OneD(), (108, 1200), 5) == 11_170_565


def test_the_1d_stem_sees_one_subcarrier():
    stem = ResNet18OneD(width=4).build((8, 16))[0][:2]
    grids = torch.randn(1, 8, 16, dtype=torch.complex64)
    changed = grids.clone()
    changed[0, 2] *= 2
    assert (stem(grids) != stem(changed)).any(dim=(0, 1, 3)).tolist() == [False, True, False, False]


@pytest.mark.parametrize(
    ("kind", "channels"),
    [("amplitude", [2]), ("amplitude-phase", [2, -0.5]), ("iq", [0, -2])],
)
def test_inputs(kind, channels):
    image = GridImage(kind)(torch.full((1, 3, 4), -2j))
    assert image.shape[2:] == (3, 4)
    assert image[0, :, 1, 1].tolist() == pytest.approx(channels)


def test_the_spectrum_map_overlays_every_subcarriers_spectrum():
    grids = torch.randn(2, 5, 8, dtype=torch.complex64)
    expected = np.zeros((2, 64, 8))
    for n, subcarrier, frequency in np.ndindex(2, 5, 8):
        spectrum = np.fft.fftshift(np.fft.fft(grids[n, subcarrier].numpy())) / np.sqrt(8)
        level = (np.clip(20 * np.log10(abs(spectrum[frequency])), -40, 30) + 40) / 70 * 63
        expected[n, :, frequency] += np.maximum(0, 1 - abs(np.arange(64) - level)) * 64 / 5
    np.testing.assert_allclose(GridImage("spectrum")(grids)[:, 0], expected, atol=2e-3)


@pytest.mark.skipif("BENCH_NETWORK" not in os.environ, reason="BENCH_NETWORK is not set")
def test_imagenet_weights_give_the_features_of_the_published_network():
    from safetensors.torch import load_file

    weights = load_file(imagenet.download())

    def layer(maps, conv, norm, stride=1):
        kernel = weights[f"{conv}.weight"][:, : maps.shape[1]]
        maps = functional.conv2d(maps, kernel, stride=stride, padding=kernel.shape[-1] // 2)
        parts = ("running_mean", "running_var", "weight", "bias")
        return functional.batch_norm(maps, *(weights[f"{norm}.{part}"] for part in parts))

    grids = torch.randn(2, 40, 40, dtype=torch.complex64)
    maps = layer(torch.stack([grids.real, grids.imag], 1), "conv1", "bn1", 2).relu()
    maps = functional.max_pool2d(maps, 3, 2, 1)
    for name in (f"layer{stage}.{block}" for stage in "1234" for block in "01"):
        strides = f"{name}.downsample.0.weight" in weights
        body = layer(maps, f"{name}.conv1", f"{name}.bn1", 1 + strides).relu()
        if strides:
            maps = layer(maps, f"{name}.downsample.0", f"{name}.downsample.1", 2)
        maps = (layer(body, f"{name}.conv2", f"{name}.bn2") + maps).relu()

    square, flat = (
        kind(input="iq", imagenet=True).build((40, 40))[0].eval()
        for kind in (ResNet18, ResNet18OneD)
    )
    torch.testing.assert_close(square(grids), maps.mean((2, 3)), atol=1e-3, rtol=1e-3)
    level = grids[:, :1].expand(2, 40, 40)  # on this, away from the edges, the two stems agree
    torch.testing.assert_close(
        flat[:2](level)[:, :, 5], square[:2](level)[:, :, 5], atol=1e-3, rtol=0
    )


def test_narrow_networks_train_on_a_cpu_with_only_avx2():
    source = """
import torch
from rffbench.backbones.resnet18 import ResNet18
from rffbench.methods.training.network import Network
torch.set_num_threads(1)
for width in range(1, 9):
    network = Network(ResNet18(width=width, depth=10), (30, 32), 3, "float32")
    for _ in range(5):
        network(torch.randn(32, 30, 32, dtype=torch.complex64)).logits.sum().backward()
"""
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert (
        subprocess.run([sys.executable, "-c", source], env=environment, timeout=120).returncode == 0
    )
