"""What a trial hands back, as plain data."""

from dataclasses import dataclass, field
from typing import Literal

from rffbench.methods.method import Curves

Outcome = Literal["finished", "diverged", "crashed"]


@dataclass(frozen=True, kw_only=True)
class Result:
    outcome: Outcome
    started: float  # Unix time
    metrics: dict[str, float] = field(default_factory=dict)
    curves: Curves = field(default_factory=dict)
    confusion: dict[str, list[list[int]]] = field(default_factory=dict)  # side -> [true][guessed]
    environment: dict[str, str] = field(default_factory=dict)
    error: str = ""  # a crash's traceback

    @property
    def cause(self) -> str:
        """The last line of that."""
        return self.error.strip().rpartition("\n")[2]
