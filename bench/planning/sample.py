"""A dataset as one row uses it: opened, restricted, and dealt for each seed."""

from typing import Any

import numpy as np

from rffbench.bench.errors import InputError
from rffbench.bench.planning.budget import Budget
from rffbench.datasets.columns import restrict
from rffbench.datasets.dataset import Dataset
from rffbench.datasets.split import SplitRule, deal, select
from rffbench.reports.text import printable
from rffbench.sweeps.experiment import Row

_USUAL_LABELS = 10


class Sample:
    def __init__(self, whole: Dataset, row: Row, seeds: range, budget: Budget) -> None:
        self._row = row
        self.where = {name: sorted(set(values)) for name, values in sorted(row.where.items())}
        self.dataset = restrict(whole, self.where.items())
        self.rule = _split_rule(row)
        self.scored = budget.simulated_test_captures if whole.simulated else None
        self._dealt = [deal(self.dataset, self.rule, seed) for seed in seeds]

    def counts(self) -> list[tuple[int | None, int | None]]:
        """Pairs of labels and unlabeled, with None for all. Unasked, the data choose them."""
        fewest = min(len(captures) for sides in self._dealt for captures in sides.train)
        # Leave half without a label, unless there are captures that truly have none.
        affordable = fewest if len(self._dealt[0].ownerless) else max(1, fewest // 2)
        # The tightest seed goes first, so that a message names the most that works for all.
        dealt = sorted(self._dealt, key=lambda sides: min(map(len, sides.train)))
        counts = []
        for labels in map(_number, self._row.labels or [min(_USUAL_LABELS, affordable)]):
            usual = self.dataset.default_unlabeled
            if usual is not None:
                usual = max(0, min(usual, fewest - (labels or fewest)))
            for unlabeled in map(_number, self._row.unlabeled) if self._row.unlabeled else [usual]:
                for sides in dealt:
                    select(self.dataset, sides, labels, unlabeled, scored=None)
                counts.append((labels, unlabeled))
        return counts

    def facts(self, side: str) -> dict[str, Any]:
        """What a table says about the data that it was scored on."""
        dataset = self.dataset
        only = [f"Only {name}={','.join(values)}." for name, values in self.where.items()]
        return {
            "score": side,
            "scored_captures": self._scored_captures(side),
            "split": self._describe_split(),
            "window": " × ".join(map(str, dataset.signal.shape)),
            "silence": 100 * dataset.silence,
            "devices": len(dataset.devices),
            "notes": printable(" ".join([*only, *dataset.notes])),
        }

    def _describe_split(self) -> str:
        if not self.rule.by:
            return "captures 3:1:1"
        sides = [(dealt.train, dealt.validation, dealt.test) for dealt in self._dealt]
        sizes = np.sum([[sum(map(len, side)) for side in three] for three in sides], axis=0)
        shares = ":".join(f"{100 * size / sizes.sum():.0f}" for size in sizes)
        tested = f", testing on {', '.join(self.rule.test_on)}" if self.rule.test_on else ""
        return f"by {self.rule.by}{tested}, {shares} over the seeds"

    def _scored_captures(self, side: str) -> int:
        """How many captures a trial is scored on, as a mean over the seeds."""
        total = 0
        for sides in self._dealt:
            for name, captures in zip(self.dataset.devices, getattr(sides, side), strict=True):
                if not len(captures):
                    raise InputError(
                        f"--score {side}: device {name!r} has too few captures for a {side} side"
                    )
                total += len(captures[: self.scored])
        return round(total / len(self._dealt))


def _split_rule(row: Row) -> SplitRule:
    for column, values in row.test_on.items():
        if row.split_by not in (None, column):
            raise InputError(f"--split-by {row.split_by} and --test-on {column}=… must agree")
        return SplitRule(column, tuple(sorted(set(values))))
    return SplitRule(row.split_by)


def _number(count: int | str) -> int | None:
    return count if isinstance(count, int) else None
