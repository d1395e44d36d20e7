"""Curves with one point an epoch, gathered without waiting for the device in between."""

from collections import defaultdict
from collections.abc import Callable

import torch
from torch import Tensor

from rffbench.methods.method import Curves


class Log:
    def __init__(self, later: Callable[..., None]) -> None:
        self._later = later
        self.curves: Curves = {}
        self._pending: dict[str, list[Tensor]] = defaultdict(list)

    def add(self, **values: Tensor) -> None:
        for name, value in values.items():
            self._later(lambda each, name=name: self._pending[name].append(each), value)

    def end_epoch(self, windows: int) -> list[float]:
        """Add the mean of each name's values to its curve, and return those means."""
        means = {name: torch.stack(values).mean().item() for name, values in self._pending.items()}
        for name, mean in means.items():
            self.curves.setdefault(name, []).append((windows, mean))
        self._pending.clear()
        return list(means.values())
