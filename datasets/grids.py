"""The setting that every source of grids shares."""

from dataclasses import dataclass, field
from typing import ClassVar


@dataclass(frozen=True, kw_only=True)
class GridSource:
    symbols: int | None = field(
        default=None,
        metadata={"help": "Of a grid's windows: 32, or the whole grid at budget paper", "ge": 2},
    )

    scaled_down: ClassVar[dict[str, dict[str, object]]] = {
        "short": {"symbols": 32},
        "standard": {"symbols": 32},
    }

    def grid_window(self, grid: tuple[int, ...]) -> tuple[int, int]:
        subcarriers, symbols = grid
        return subcarriers, min(symbols, self.symbols or symbols)


def cutting_note(grid: tuple[int, ...], window: tuple[int, ...]) -> tuple[str, ...]:
    if window == grid:
        return ()
    left_over = f", and the last {grid[-1] % window[-1]} dropped" if grid[-1] % window[-1] else ""
    return (f"Grids of {grid[-1]:,} symbols are cut into windows of {window[-1]}{left_over}.",)
