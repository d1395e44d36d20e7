"""How fast this machine multiplies large matrices."""

import timeit

import torch


def peak_flops(device: str, precision: str) -> float:
    """A second, on every core or on one GPU."""
    size = 2048 if device == "cpu" else 8192
    matrix = torch.randn(size, size, device=device).to(getattr(torch, precision))

    def multiply() -> None:
        torch.mm(matrix, matrix)[0, 0].item()  # reading it waits for its own GPU

    return 2 * size**3 / min(timeit.repeat(multiply, number=1, repeat=8))
