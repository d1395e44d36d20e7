"""A backbone with a linear head, and how it classifies."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import normalize

from rffbench.backbones.backbone import Backbone
from rffbench.datasets.types import Samples
from rffbench.methods.method import Probabilities

# Scored at once: a CPU is fastest within its cache, and a GPU with few launches.
_CPU_WINDOWS, _GPU_SAMPLES = 32, 2**19

Weights = dict[str, NDArray[Any]]


class Output(NamedTuple):
    features: Tensor  # (n, features)
    logits: Tensor  # (n, devices)


class Network(nn.Module):
    """Only the backbone runs in low precision; features and logits are float32."""

    def __init__(
        self, backbone: Backbone, shape: tuple[int, ...], devices: int, precision: str
    ) -> None:
        super().__init__()
        self.backbone, self.features = backbone.build(shape)
        self.head = nn.Linear(self.features, devices)
        self.design, self.shape, self.precision = backbone, shape, precision
        self.to(memory_format=torch.channels_last)

    def to_arrays(self) -> tuple[Backbone, tuple[int, ...], Weights]:
        weights = {name: value.cpu().numpy() for name, value in self.state_dict().items()}
        return self.design, self.shape, weights

    @classmethod
    def from_arrays(cls, design: Backbone, shape: tuple[int, ...], weights: Weights) -> Self:
        """In float32. It is first built with no memory, so only real weights can take any."""
        with torch.device("meta"):
            network = cls(design, shape, len(weights["head.bias"]), "float32")
        network.load_state_dict({k: torch.tensor(v) for k, v in weights.items()}, assign=True)
        return network.to(memory_format=torch.channels_last)

    def forward(self, windows: Tensor) -> Output:
        if self.precision == "bfloat16":
            with torch.autocast(windows.device.type, torch.bfloat16):
                features = self.backbone(windows).float()
        else:
            features = self.backbone(windows)
        return Output(features, self.head(features))

    def logits(self, windows: Tensor) -> Tensor:
        return self.evaluate(windows).logits

    @torch.no_grad()
    def evaluate(self, windows: Tensor) -> Output:
        """In evaluation mode. Chunks are padded to one size, so that the same kernels run and a
        window's result is the same, bit for bit, in any company."""
        training = self.training
        self.eval()
        size = max(_CPU_WINDOWS, 0 if windows.is_cpu else _GPU_SAMPLES // windows[0].numel())
        parts = []
        for chunk in windows.split(size):
            padding = chunk[:1].expand(size - len(chunk), *chunk.shape[1:])
            parts.append([each[: len(chunk)] for each in self(torch.cat([chunk, padding]))])
        self.train(training)
        return Output(*map(torch.cat, zip(*parts, strict=True)))


@dataclass(frozen=True)
class NetworkClassifier:
    """Averages its outputs over so many equally spaced rotations of each window."""

    network: Network
    rotations: int

    def __call__(self, windows: Samples) -> Probabilities:
        return self.examine(windows)[0]

    def examine(self, windows: Samples) -> tuple[Probabilities, NDArray[np.float32]]:
        batch = torch.from_numpy(windows).to(self.network.head.weight.device)
        probabilities, features = self.combined(batch, self.network.evaluate)
        return probabilities.cpu().numpy(), features.cpu().numpy()

    def combined(self, batch: Tensor, passed: Callable[[Tensor], Output]) -> tuple[Tensor, Tensor]:
        """Probabilities, and features of unit length."""
        features, logits = passed(batch)
        for step in range(1, self.rotations):
            turned = passed(batch * cmath.rect(1, math.tau * step / self.rotations))
            features, logits = features + turned.features, logits + turned.logits
        return (logits / self.rotations).softmax(dim=1), normalize(features)
