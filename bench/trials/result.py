"""What a trial hands back, as plain data."""

from dataclasses import dataclass, field
from typing import Literal

from rffbench.methods.method import Curves

Outcome = Literal["finished", "diverged", "crashed", "skipped"]


@dataclass(frozen=True, kw_only=True)
class Result:
    outcome: Outcome
    started: float = 0.0  # Unix time
    training_began: float = 0.0
    metrics: dict[str, float] = field(default_factory=dict)
    curves: Curves = field(default_factory=dict)
    confusion: dict[str, list[list[int]]] = field(default_factory=dict)  # side -> [true][guessed]
    environment: dict[str, str] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)  # module -> the digest of its file
    error: str = ""  # a crash's traceback
    reason: str = ""  # why the method skipped its data

    @property
    def cause(self) -> str:
        """Of either, in a line."""
        return self.reason or self.error.strip().rpartition("\n")[2]
