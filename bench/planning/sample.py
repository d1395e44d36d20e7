"""A dataset as one row uses it: opened, restricted, and dealt for each seed."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from rffbench.bench.errors import InputError
from rffbench.bench.planning.budget import Budget
from rffbench.datasets.columns import restrict
from rffbench.datasets.dataset import Dataset
from rffbench.datasets.split import Sides, SplitRule, deal, select
from rffbench.datasets.types import Indices
from rffbench.reports.text import printable
from rffbench.sweeps.experiment import Row

_USUAL_LABELS = 10


class Sample:
    def __init__(self, whole: Dataset, row: Row, seeds: range, budget: Budget, tunes: bool) -> None:
        self._row = row
        self.where = {name: sorted(set(values)) for name, values in sorted(row.where.items())}
        self.dataset = restrict(whole, self.where.items())
        self.rule = split_rule(row, whole)
        if tunes and not whole.simulated:  # or one seed would tune on another's test captures
            self.rule = replace(self.rule, test_seed=0)
        self.scored = budget.simulated_test_captures if whole.simulated else None
        self._dealt = [deal(self.dataset, self.rule, seed) for seed in seeds]

    def counts(self, also: Iterable[int] = ()) -> list[tuple[int | None, int | None]]:
        """Pairs of labels and unlabeled, with None for all, that work `also` on these seeds.

        Unasked, the data choose them.
        """
        # The tightest seed goes first, so that a message names the most that works for all.
        dealt = self._dealt + [deal(self.dataset, self.rule, seed) for seed in also]
        dealt.sort(key=lambda sides: min(map(len, sides.train)))
        fewest = min(map(len, dealt[0].train))
        # Leave half without a label, unless there are captures that truly have none.
        affordable = fewest if len(self._dealt[0].ownerless) else max(1, fewest // 2)
        counts = []
        for asked_labels, asked_unlabeled in self._row.pairs:
            labels = _number(asked_labels or min(_USUAL_LABELS, affordable))
            usual = self.dataset.default_unlabeled
            if usual is not None:
                usual = max(0, min(usual, fewest - (labels or fewest)))
            unlabeled = usual if asked_unlabeled is None else _number(asked_unlabeled)
            for sides in dealt:
                select(self.dataset, sides, labels, unlabeled, scored=None)
            counts.append((labels, unlabeled))
        return counts

    def validation_labels(self, seeds: range) -> int:
        """How many distinct captures are on the validation sides of these seeds."""
        dealt = [deal(self.dataset, self.rule, seed) for seed in seeds]
        sides = [self._scored_side(each, "validation", "--trials") for each in dealt]
        captures = np.concatenate(sides)
        return len(captures if self.dataset.simulated else np.unique(captures))

    def facts(self, side: str) -> dict[str, Any]:
        """What a table says about the data that it was scored on."""
        dataset = self.dataset
        only = [f"Only {name}={','.join(values)}." for name, values in self.where.items()]
        return {
            "score": side,
            "data": dataset.digest,
            "scored_captures": self._scored_captures(side),
            "split": self._describe_split(),
            "window": " × ".join(map(str, dataset.signal.shape)),
            "silence": 100 * dataset.silence,
            "devices": len(dataset.devices),
            "training_side": sum(map(len, self._dealt[0].train)) // len(dataset.devices),
            "notes": printable(" ".join([*only, *dataset.notes])),
        }

    def _describe_split(self) -> str:
        once = "" if self.rule.test_seed is None else ", with one test side for every seed"
        if not self.rule.by:
            return f"captures 3:1:1{once}"
        sides = [(dealt.train, dealt.validation, dealt.test) for dealt in self._dealt]
        sizes = np.sum([[sum(map(len, side)) for side in three] for three in sides], axis=0)
        shares = ":".join(f"{100 * size / sizes.sum():.0f}" for size in sizes)
        tested = f", testing on {', '.join(self.rule.test_on)}" if self.rule.test_on else ""
        return f"by {self.rule.by}{tested}{once}, {shares} over the seeds"

    def _scored_captures(self, side: str) -> int:
        """How many captures a trial is scored on, as a mean over the seeds."""
        sizes = [len(self._scored_side(sides, side, f"--score {side}")) for sides in self._dealt]
        return round(sum(sizes) / len(sizes))

    def _scored_side(self, sides: Sides, side: str, option: str) -> Indices:
        for name, captures in zip(self.dataset.devices, getattr(sides, side), strict=True):
            if not len(captures):
                raise InputError(
                    f"{option}: device {name!r} has too few captures for a {side} side"
                )
        return np.concatenate([captures[: self.scored] for captures in getattr(sides, side)])


def split_rule(row: Row, dataset: Dataset) -> SplitRule:
    for column, values in row.test_on.items():
        if row.split_by not in (None, column):
            raise InputError(f"--split-by {row.split_by} and --test-on {column}=… must agree")
        return SplitRule(column, tuple(sorted(set(values))))
    return SplitRule(row.split_by) if row.split_by else SplitRule(dataset.split_by, dataset.test_on)


def _number(count: int | str) -> int | None:
    return count if isinstance(count, int) else None
