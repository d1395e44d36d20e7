"""The augmentations of the consistency paper, section III. They take grids too."""

import math

import torch
from torch import Tensor


def rotate(windows: Tensor, angles: int | None, skip_zero: bool = False) -> Tensor:
    """Equation 1, by one of so many equally spaced angles, or by any angle for None.

    In a grid, each symbol turns by its own angle.
    """
    shape, device = _one_each(windows), windows.device
    if windows.ndim == 3:
        shape = (*shape[:-1], windows.shape[-1])
    if angles is None:
        return turn(windows, torch.rand(shape, device=device))
    return turn(windows, torch.randint(int(skip_zero), angles, shape, device=device) / angles)


def turn(windows: Tensor, revolutions: Tensor) -> Tensor:
    return windows * torch.polar(torch.ones_like(revolutions), math.tau * revolutions)


def flip(windows: Tensor) -> Tensor:
    """Equation 2: horizontally, vertically, both or neither, which negates I or Q."""
    signs = 2 * torch.randint(2, (*_one_each(windows), 2), device=windows.device) - 1
    return torch.view_as_complex(torch.view_as_real(windows) * signs)


def add_noise(windows: Tensor, energy: float) -> Tensor:
    """White Gaussian noise with this share of each window's energy."""
    power = torch.view_as_real(windows).square().sum(-1).flatten(1).mean(1)
    return windows + torch.randn_like(windows) * (energy * power).sqrt().view(_one_each(windows))


def permute(windows: Tensor, segments: int) -> Tensor:
    """Cut the last axis at random points, and join the pieces in any order but their own."""
    count, length, device = len(windows), windows.shape[-1], windows.device
    cuts = torch.rand(count, length - 1, device=device).topk(segments - 1).indices.sort().values + 1
    starts = torch.nn.functional.pad(cuts, (1, 0), value=0)
    lengths = torch.nn.functional.pad(cuts, (0, 1), value=length) - starts

    order = torch.rand(count, segments, device=device).argsort()
    unmoved = (order == torch.arange(segments, device=device)).all(dim=1, keepdim=True)
    order = torch.where(unmoved, order.roll(1, dims=1), order)
    starts, lengths = starts.gather(1, order), lengths.gather(1, order)

    ends = lengths.cumsum(1)
    position = torch.arange(length, device=device).repeat(count, 1)
    piece = torch.searchsorted(ends, position, right=True)
    source = position + (starts + lengths - ends).gather(1, piece)
    return windows.gather(-1, source.view(*_one_each(windows)[:-1], length).expand_as(windows))


def cut_out(windows: Tensor) -> Tensor:
    """Zero a random span of the last axis, of up to half its length."""
    start, length = torch.rand((2, *_one_each(windows)), device=windows.device)
    start, length = start * (1 - length / 2), length / 2
    place = torch.arange(windows.shape[-1], device=windows.device) / windows.shape[-1]
    return windows.masked_fill((place >= start) & (place < start + length), 0)


def _one_each(windows: Tensor) -> tuple[int, ...]:
    """The shape of one value for each window, which broadcasts over the batch."""
    return (len(windows),) + (1,) * (windows.ndim - 1)
