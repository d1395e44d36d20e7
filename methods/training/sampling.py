"""Draw batches of indices."""

import numpy as np
import torch
from torch import Tensor

from rffbench.datasets.types import Indices


class Deck:
    """Deals its indices in shuffled passes: none comes again before all have come."""

    def __init__(self, indices: Tensor) -> None:
        self._indices, self._left = indices, indices[:0]

    def refill(self, indices: Tensor) -> None:
        self._indices, self._left = indices.to(self._left.device), self._left[:0]

    def __len__(self) -> int:
        return len(self._indices)

    def deal(self, count: int) -> Tensor:
        """`count` indices, or none from an empty deck."""
        while len(self) and len(self._left) < count:
            order = torch.randperm(len(self), device=self._indices.device)
            self._left = torch.cat([self._left, self._indices[order]])
        dealt, self._left = self._left[:count], self._left[count:]
        return dealt

    def deal_up_to(self, count: int) -> Tensor:
        """No more than the deck holds."""
        return self.deal(min(count, len(self)))

    def deal_distinct(self, count: int) -> Tensor:
        """Up to `count` indices with none twice. A pass with too few left is given up."""
        if len(self._left) < count:
            self._left = self._left[:0]
        return self.deal_up_to(count)


def balanced(targets: Indices) -> Indices:
    """Indices with every device equally often, since long captures must not outvote short ones."""
    groups = [np.flatnonzero(targets == device) for device in np.unique(targets)]
    return np.concatenate([np.resize(group, max(map(len, groups))) for group in groups])
