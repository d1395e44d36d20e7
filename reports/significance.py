"""Paired tests between cells. One seed gives every method the same split."""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from rffbench.reports.lines import Cell

LEVEL = 0.05
FEWEST_SEEDS = 5  # that bold needs, to mean more than the best mean


@dataclass(frozen=True)
class Difference:
    """In points of accuracy. With one pair there is no interval and no test."""

    pairs: int
    mean: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None


def shared_seeds(cell: Cell, other: Cell) -> list[int]:
    return sorted({*cell["seed_ids"]} & {*other["seed_ids"]})


def paired(cell: Cell, other: Cell) -> Difference:
    """`cell` minus `other`, by a two-sided t-test.

    Where seeds resplit the same captures their results are correlated, and the variance of the mean
    is 1/n + test/train of the sample's, in place of 1/n (Nadeau and Bengio, 2003).
    """
    seeds = shared_seeds(cell, other)
    ours, theirs = (_accuracies(each, seeds) for each in (cell, other))
    mean = float(np.mean(np.subtract(ours, theirs))) if seeds else None
    if mean is None or len(seeds) < 2:
        return Difference(len(seeds), mean)
    if ours == theirs:
        return Difference(len(seeds), 0, 0, 0, 1)

    from scipy import stats  # slow to import, and most tables have too few seeds to need it

    with warnings.catch_warnings(action="ignore"):  # of a difference that never varies
        test = stats.ttest_rel(ours, theirs)
    widening = math.sqrt(1 + len(seeds) * (cell["overlap"] or 0))
    half = widening * float(test.confidence_interval(1 - LEVEL).high - mean)
    p = 2 * float(stats.t.sf(abs(test.statistic) / widening, test.df))
    return Difference(len(seeds), mean, mean - half, mean + half, p)


def holm(p_values: list[float]) -> list[float]:
    """Adjusted for their number, in the order given."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.take(p_values, order) * np.arange(len(order), 0, -1)
    adjusted = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(p) for p in adjusted[np.argsort(order)]]


def mark_best(column: list[Cell]) -> None:
    """Give each cell of one table and count `best`, and `p_best` if it was tested against that."""
    ranked = sorted((cell for cell in column if cell["rank"]), key=lambda cell: cell["rank"])
    rivals = [cell for cell in ranked[1:] if len(shared_seeds(cell, ranked[0])) >= FEWEST_SEEDS]
    for cell in column:
        cell |= {"best": cell["rank"] == 1, "p_best": None}
    adjusted = holm([paired(cell, ranked[0]).p or 0 for cell in rivals])
    for cell, p in zip(rivals, adjusted, strict=True):
        cell |= {"best": cell["best"] or p >= LEVEL, "p_best": p}


def describe_test(cells: list[Cell]) -> str:
    resampled = any(cell["overlap"] for cell in cells)
    return "the corrected resampled t-test" if resampled else "a paired t-test"


def _accuracies(cell: Cell, seeds: list[int]) -> list[float]:
    by_seed = dict(zip(cell["seed_ids"], cell["per_seed"], strict=True))
    return [by_seed[seed] for seed in seeds]
