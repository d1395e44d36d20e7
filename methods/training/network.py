"""A backbone with a linear head, and how it classifies."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from rffbench.backbones.backbone import Backbone
from rffbench.datasets.types import Samples
from rffbench.methods.augmentations.waveform import turn
from rffbench.methods.method import Probabilities

# Scored at once: a CPU is fastest within its cache, and a GPU with few launches.
_CPU_WINDOWS, _GPU_SAMPLES = 32, 2**19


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
        self.precision = precision
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, windows: Tensor) -> Output:
        if self.precision == "bfloat16":
            with torch.autocast(windows.device.type, torch.bfloat16):
                features = self.backbone(windows).float()
        else:
            features = self.backbone(windows)
        return Output(features, self.head(features))

    @torch.no_grad()
    def logits(self, windows: Tensor) -> Tensor:
        """In evaluation mode. Chunks are padded to one size, so that the same kernels run and a
        window's result is the same, bit for bit, in any company."""
        training = self.training
        self.eval()
        size = max(_CPU_WINDOWS, 0 if windows.is_cpu else _GPU_SAMPLES // windows[0].numel())
        parts = []
        for chunk in windows.split(size):
            padding = chunk[:1].expand(size - len(chunk), *chunk.shape[1:])
            parts.append(self(torch.cat([chunk, padding])).logits[: len(chunk)])
        self.train(training)
        return torch.cat(parts)


@dataclass(frozen=True)
class NetworkClassifier:
    """Averages the logits over so many equally spaced rotations of each window."""

    network: Network
    rotations: int

    def __call__(self, windows: Samples) -> Probabilities:
        batch = torch.from_numpy(windows).to(self.network.head.weight.device)
        turns = torch.arange(1, self.rotations, device=batch.device) / self.rotations
        logits = self.network.logits(batch)
        for revolutions in turns:
            logits += self.network.logits(turn(batch, revolutions))
        return (logits / self.rotations).softmax(dim=1).cpu().numpy()
