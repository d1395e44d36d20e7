"""An exponential moving average of a network's weights, for scoring only."""

import torch
from torch import nn


class WeightAverage:
    def __init__(self, network: nn.Module, decay: float) -> None:
        self._live = [weight.detach() for weight in network.parameters()]
        self._average = [weight.clone() for weight in self._live]
        self._decay, self._steps = decay, 0

    def update(self) -> None:
        self._steps += 1
        # Look back over about a tenth of the steps so far, or a short run would score its start.
        decay = min(self._decay, self._steps / (self._steps + 9))
        torch._foreach_lerp_(self._average, self._live, 1 - decay)

    def install(self) -> None:
        torch._foreach_copy_(self._live, self._average)
