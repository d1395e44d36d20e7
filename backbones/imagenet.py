"""ImageNet weights for ResNet-18: timm's `resnet18.a1_in1k` (Apache-2.0), from huggingface.co."""

from functools import cache

from torch import nn

_REPOSITORY, _REVISION = "timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf"


@cache
def download() -> str:
    """The path of the weights, in Hugging Face's cache."""
    try:
        from huggingface_hub import hf_hub_download

        return hf_hub_download(_REPOSITORY, "model.safetensors", revision=_REVISION)
    except ImportError as error:
        raise ValueError("backbone.imagenet needs rffbench's extra [imagenet]") from error
    except OSError as error:
        raise ValueError(f"backbone.imagenet: cannot fetch {_REPOSITORY}: {error}") from error


def load_into(network: nn.Module) -> None:
    """The stem takes the first of the colour channels, and a 1×7 stem the sum of the seven rows."""
    from safetensors.torch import load_file

    weights = load_file(download())
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]
    _, channels, height, _ = layers[0].weight.shape
    stem = weights["conv1.weight"][:, :channels]
    weights["conv1.weight"] = stem.sum(dim=2, keepdim=True) if height == 1 else stem
    for layer, name in zip(layers, _layer_names(), strict=True):
        layer.load_state_dict({key: weights[f"{name}.{key}"] for key in layer.state_dict()})


def _layer_names() -> list[str]:
    """timm's, in the order in which our layers are built."""
    names = ["conv1", "bn1"]
    for stage in (1, 2, 3, 4):
        for block in (0, 1):
            parts = ["conv1", "bn1", "conv2", "bn2"]
            parts += ["downsample.0", "downsample.1"] if stage > 1 and block == 0 else []
            names += [f"layer{stage}.{block}.{part}" for part in parts]
    return names
