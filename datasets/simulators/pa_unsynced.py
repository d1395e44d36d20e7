"""The consistency paper's amplifiers, through a receiver that knows less."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rffbench.datasets.simulators.pa_awgn import PaAwgn
from rffbench.datasets.simulators.propagation import Paths
from rffbench.datasets.types import Indices


@dataclass(frozen=True, kw_only=True)
class PaUnsynced(PaAwgn):
    """pa-awgn with each capture's own carrier phase, symbol timing and carrier offset."""

    phase_locked: ClassVar[bool] = False
    fading: ClassVar[bool] = False

    def paths(self, captures: Indices, seed: int) -> Paths:
        generators = [np.random.default_rng([seed, capture, *b"path"]) for capture in captures]
        return Paths.draw(generators, self.fading)


@dataclass(frozen=True, kw_only=True)
class PaFading(PaUnsynced):
    """pa-unsynced with each capture's own two Rayleigh echoes, 3 and 7 samples late."""

    fading: ClassVar[bool] = True
