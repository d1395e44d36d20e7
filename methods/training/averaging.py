"""An exponential moving average of a network's weights, for scoring only."""

from typing import Any

import torch
from torch import nn


def capped_decay(decay: float, steps: int) -> float:
    """It looks back over about a tenth of the steps so far, or a short run would keep its start."""
    return min(decay, steps / (steps + 9))


class WeightAverage:
    def __init__(self, network: nn.Module, decay: float) -> None:
        self._live = [weight.detach() for weight in network.parameters()]
        self._average = [weight.clone() for weight in self._live]
        self._decay, self._steps = decay, 0

    def update(self) -> None:
        self._steps += 1
        decay = capped_decay(self._decay, self._steps)
        torch._foreach_lerp_(self._average, self._live, 1 - decay)

    def install(self) -> None:
        torch._foreach_copy_(self._live, self._average)

    def state_dict(self) -> dict[str, Any]:
        return {"_average": self._average, "_steps": self._steps}
