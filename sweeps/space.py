"""Search spaces, as plain data: a list of values for a setting, or a range of them."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Sampler = Literal["tpe", "random", "grid"]
Settings = dict[str, Any]  # by the key that `--set` takes

_SHAPES = "should be a list of values, or a range such as { low = 0.1, high = 0.9 }"


class Dimension(BaseModel):
    """Written as `[8, 16, 32]`, or as `{ low = 1e-3, high = 0.1, log = true }`."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    choices: list[Any] = []
    low: int | float = 0
    high: int | float = 0
    log: bool = False
    points: int = Field(3, ge=2, le=1000)  # that a grid takes from a range

    @model_validator(mode="before")
    @classmethod
    def _shaped(cls, value: object) -> object:
        if isinstance(value, list | tuple):
            if not value:
                raise ValueError("is empty")
            return {"choices": list(value)}
        if not isinstance(value, Mapping) or "choices" in value or {"low", "high"} - value.keys():
            raise ValueError(_SHAPES)
        return value

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.choices and self.low >= self.high:
            raise ValueError("is an empty range: low must be under high")
        if self.log and self.low <= 0:
            raise ValueError("is logarithmic, so low must be over 0")
        return self

    def __contains__(self, value: Any) -> bool:
        if self.choices:
            return value in self.choices
        return value is not None and bool(self.low <= value <= self.high)

    def tidy(self, value: Any) -> Any:
        """Short enough to paste: three digits, or more where the range is narrow."""
        if self.choices:
            return value
        if isinstance(self.low, int):
            return round(value)
        narrowness = max(abs(self.low), abs(self.high)) / (self.high - self.low)
        digits = 3 + max(0, round(math.log10(narrowness)))
        return min(max(float(f"{value:.{digits}g}"), self.low), self.high)

    @property
    def grid(self) -> list[Any]:
        shares = [point / (self.points - 1) for point in range(self.points)]
        return self.choices or list(dict.fromkeys(self.tidy(self._at(share)) for share in shares))

    def _at(self, share: float) -> float:
        if self.log:
            return float(self.low * (self.high / self.low) ** share)
        return self.low + share * (self.high - self.low)


Space = dict[str, Dimension]


@dataclass(frozen=True, kw_only=True)
class Search:
    """How one cell is tuned."""

    space: Space
    defaults: Settings  # the first candidate
    sampler: Sampler
    seeds: int  # that a candidate is scored on, unless it is pruned
    prune: bool
    trials: int | None  # None is the whole grid

    @property
    def grid_size(self) -> int:
        return math.prod(len(dimension.grid) for dimension in self.space.values())

    @property
    def candidates(self) -> int:
        """`trials`, unless the space has fewer."""
        if self.sampler != "grid":
            return (self.trials or 1) if self.space else 1
        off_grid = any(self.defaults[key] not in each.grid for key, each in self.space.items())
        return min(self.grid_size + off_grid, self.trials or self.grid_size + 1)

    @property
    def digest(self) -> str:
        """Of all that decides the candidates, but not of their number: more extend a study."""
        deciding = (sorted(self.space.items()), self.sampler, self.seeds, self.prune)
        return hashlib.sha256(repr(deciding).encode()).hexdigest()[:8]
