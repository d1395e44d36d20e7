"""The augmentations of the OFDM paper, section 3.3, on complex `(n, subcarriers, symbols)`."""

import torch
from torch import Tensor


def rerank(grids: Tensor, orders: Tensor) -> Tensor:
    """Put each grid's subcarriers in one of the `(N, subcarriers)` orders that all grids share."""
    chosen = orders[torch.randint(len(orders), (len(grids),), device=grids.device)]
    return grids[torch.arange(len(grids), device=grids.device)[:, None], chosen]


def time_flip(grids: Tensor) -> Tensor:
    return grids.flip(-1)


def phase_flip(grids: Tensor) -> Tensor:
    """Equation 1: the Hilbert transform of I and of Q, along each subcarrier's symbols."""
    if not len(grids):
        return grids  # an FFT refuses an empty batch
    bins = torch.arange(grids.shape[-1], device=grids.device)
    # The sign of each bin's frequency. DC and the Nyquist bin have none.
    sign = (len(bins) - 2 * bins).sign() * bins.sign()
    flipped: Tensor = torch.fft.ifft(torch.fft.fft(grids) * (-1j * sign))
    return flipped
