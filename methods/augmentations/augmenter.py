"""Augmentations by name, fitted to the kind of signal."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, assert_never

import torch
from torch import Tensor

from rffbench.datasets.types import Signal
from rffbench.methods.augmentations import grid, waveform

Augmentation = Literal[
    "none",
    "rotate",
    "rotate-any",
    "flip",
    "noise",
    "permute",
    "composite",
    "cutout",
    "rerank",
    "time-flip",
    "phase-flip",
    "random",
]

NEED_SUBCARRIERS = ("rerank", "random")
_RANDOM: tuple[Augmentation, ...] = ("rerank", "time-flip", "phase-flip")
_SYMMETRY = {"bpsk": 2, "qpsk": 4, "8psk": 8, "16qam": 4}


def rotation_angles(signal: Signal) -> int | None:
    """How many rotations leave the constellation in place. None: any angle is as good."""
    return _SYMMETRY[signal.modulation] if signal.modulation and signal.phase_locked else None


@dataclass
class Augmenter:
    signal: Signal
    segments: int
    noise: float
    reranks: int
    choose: Callable[[Callable[[], int]], int] = lambda chooser: chooser()  # see `Trainer.choose`
    orders: Tensor | None = None

    def __call__(self, windows: Tensor, name: Augmentation, perturb: bool = False) -> Tensor:
        """With `perturb`, the rotation by 0° is left out, as it perturbs nothing."""
        match name:
            case "none":
                return windows
            case "rotate":
                return waveform.rotate(windows, rotation_angles(self.signal), skip_zero=perturb)
            case "rotate-any":
                return waveform.rotate(windows, None)
            case "flip":
                return waveform.flip(windows)
            case "noise":
                return waveform.add_noise(windows, self.noise)
            case "permute":
                return waveform.permute(windows, self.segments)
            case "composite":
                return self(self(windows, "rotate", perturb), "permute")
            case "cutout":
                return waveform.cut_out(windows)
            case "rerank":
                if self.orders is None:
                    draws = torch.rand(self.reranks, windows.shape[1], device=windows.device)
                    self.orders = draws.argsort()
                return grid.rerank(windows, self.orders)
            case "time-flip":
                return grid.time_flip(windows)
            case "phase-flip":
                return grid.phase_flip(windows)
            case "random":  # one for the whole step, as in the paper
                drawn = self.choose(lambda: int(torch.randint(len(_RANDOM), ())))
                return self(windows, _RANDOM[drawn])
        assert_never(name)
