"""The line of a leaderboard that a simulator's oracle fills."""

from dataclasses import dataclass
from typing import ClassVar

from rffbench.datasets.types import TrainingData
from rffbench.methods.method import Context, Fit, Method, Unsuited

ORACLE = {"oracle": f"{__name__}:Oracle"}


@dataclass(frozen=True, kw_only=True)
class Oracle(Method):
    """No method, but a ceiling: it knows the simulator's true curves. It runs only when named."""

    caveat: ClassVar[str] = "is a ceiling, not ranked: it knows the symbols and the true curves"

    def fit(self, data: TrainingData, context: Context) -> Fit:
        raise Unsuited("only a simulator has an oracle, and it knows of no stranger")
