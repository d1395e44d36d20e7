"""The generator of the methods that train a GAN."""

import math

import torch
from torch import Tensor, nn


class Generator(nn.Module):
    """Noise to complex windows of unit power, stretched along the last axis in three stages."""

    NOISE, WIDTH, STRETCH = 8, 32, 4 * 2 * 2

    def __init__(self, shape: tuple[int, ...], conditions: int = 0) -> None:
        super().__init__()
        self.shape = shape
        rows = math.prod(shape[:-1])
        self.layers = nn.Sequential(
            nn.ConvTranspose2d(
                self.NOISE + conditions, self.WIDTH, (1, 8), (1, 4), (0, 2), bias=False
            ),
            nn.BatchNorm2d(self.WIDTH),
            nn.ReLU(inplace=True),
            nn.ConvTranspose2d(self.WIDTH, self.WIDTH, (1, 4), (1, 2), (0, 1), bias=False),
            nn.BatchNorm2d(self.WIDTH),
            nn.ReLU(inplace=True),
            nn.ConvTranspose2d(self.WIDTH, 2 * rows, (1, 4), (1, 2), (0, 1)),
        )

    def forward(self, count: int, conditions: Tensor | None = None) -> Tensor:
        """`conditions` is `(count, conditions)`, and joins the noise at every position."""
        length, device = self.shape[-1], next(self.parameters()).device
        noise = torch.randn(count, 1, math.ceil(length / self.STRETCH), self.NOISE, device=device)
        if conditions is not None:
            noise = torch.cat([noise, conditions[:, None, None].expand(*noise.shape[:3], -1)], -1)
        parts = self.layers(noise.permute(0, 3, 1, 2))[..., :length]
        parts = parts * (2 * parts.square().mean(dim=(1, 2, 3), keepdim=True)).rsqrt()
        return torch.complex(*parts.chunk(2, dim=1)).reshape(count, *self.shape)


def player_optimizer(player: nn.Module, lr: float) -> torch.optim.Optimizer:
    on_gpu = next(player.parameters()).is_cuda
    return torch.optim.Adam(player.parameters(), lr, (0.5, 0.999), fused=True, capturable=on_gpu)
