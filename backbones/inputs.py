"""The OFDM paper's ways to show a complex grid to an image network (section 3.2)."""

import math
from typing import Literal

import torch
from torch import Tensor, nn

Input = Literal["amplitude-phase", "amplitude", "iq", "spectrum"]

_LEVELS, _LOWEST_DB, _HIGHEST_DB = 64, -40.0, 30.0


class GridImage(nn.Module):
    """Complex `(n, subcarriers, symbols)` to channels-last `(n, channels, height, symbols)`.

    A waveform is a grid of one subcarrier.
    """

    def __init__(self, kind: Input) -> None:
        super().__init__()
        self.kind, self.channels = kind, 2 if kind in ("amplitude-phase", "iq") else 1

    def forward(self, windows: Tensor) -> Tensor:
        grids = windows if windows.ndim == 3 else windows.unsqueeze(1)
        match self.kind:
            case "amplitude-phase":
                pixels = torch.stack([grids.abs(), grids.angle() / math.pi], dim=-1)
            case "amplitude":
                pixels = grids.abs().unsqueeze(-1)
            case "iq":
                pixels = torch.view_as_real(grids)
            case "spectrum":
                pixels = spectrum_map(grids).unsqueeze(-1)
        return pixels.permute(0, 3, 1, 2)


def spectrum_map(grids: Tensor) -> Tensor:
    """All subcarriers' spectra drawn over each other: frequency across, 64 levels of dB upwards.

    Each point's ink is shared between the two nearest levels, and a column's ink averages 1.
    """
    spectra = torch.fft.fftshift(torch.fft.fft(grids, norm="ortho"), dim=-1)
    decibels = 20 * spectra.abs().clamp(10 ** (_LOWEST_DB / 20), 10 ** (_HIGHEST_DB / 20)).log10()
    level = (decibels - _LOWEST_DB) * ((_LEVELS - 1) / (_HIGHEST_DB - _LOWEST_DB))
    below = level.nan_to_num().long().clamp(0, _LEVELS - 2)
    ink: Tensor = level.new_zeros(len(grids), _LEVELS, grids.shape[-1])
    ink = ink.scatter_add(1, below, 1 - (level - below)).scatter_add(1, below + 1, level - below)
    return ink.mul(_LEVELS / grids.shape[1])
