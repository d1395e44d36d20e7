"""Span an experiment's cells, and see that every one of their trials can be split."""

import json
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

from rffbench.backbones.registry import DEFAULTS
from rffbench.bench.errors import InputError
from rffbench.bench.planning import components
from rffbench.bench.planning.budget import Budget
from rffbench.bench.planning.machine import Machine
from rffbench.bench.trials.code import code_digest
from rffbench.bench.trials.spec import Cell, Component, Trial
from rffbench.datasets.dataset import Dataset
from rffbench.datasets.split import Sides, deal, select
from rffbench.methods.registry import METHODS
from rffbench.sweeps.experiment import Experiment

_USUAL_LABELS = 10


@dataclass(frozen=True)
class Entry:
    """A cell, its seeds, and what a table says about it."""

    cell: Cell
    seeds: range
    devices: tuple[str, ...]
    facts: dict[str, Any]

    @property
    def trials(self) -> list[Trial]:
        return [] if self.facts["skipped"] else [Trial(self.cell, seed) for seed in self.seeds]

    @property
    def name(self) -> str:
        counts = ("all" if n is None else n for n in (self.cell.labels, self.cell.unlabeled))
        parts = [self.facts[key] for key in ("method", "backbone", "dataset", "budget")]
        return " ".join(filter(None, [*parts, "+".join(map(str, counts))]))

    @property
    def study(self) -> str:
        return f"{self.cell.method.name}-{self.cell.key}"


def plan(experiment: Experiment, machine: Machine) -> list[Entry]:
    given, budget = experiment.set, Budget.parse(experiment.budget)
    methods = [components.method_component(m, given, budget) for m in experiment.method or METHODS]
    backbones = [components.backbone_component(name, given) for name in experiment.backbone or ()]
    source = components.dataset_component(experiment.dataset, given)
    dataset: Dataset = source.build().open()
    if not backbones:
        default = DEFAULTS[dataset.signal.kind][budget.short]
        backbones = [components.backbone_component(default, given)]
    components.check_settings(given, [("dataset", source), *(("backbone", b) for b in backbones)])

    dealt = [deal(dataset, seed) for seed in experiment.seed_ids]
    scored = budget.simulated_test_captures if dataset.simulated else None
    shared = {
        "budget": budget.name,
        "score": experiment.score,
        "scored_captures": _scored_captures(dataset, dealt, experiment.score, scored),
        "split": "captures 3:1:1",
        "selection": "final model",
        "window": " × ".join(map(str, dataset.signal.shape)),
        "silence": 100 * dataset.silence,
        "devices": len(dataset.devices),
        "notes": " ".join(dataset.notes),
    }
    entries = {}
    counts = _counts(experiment, dataset, dealt)
    for method, backbone, (labels, unlabeled) in product(methods, backbones, counts):
        network = backbone if method.build().uses_backbone else None
        cell = Cell(
            dataset=source,
            method=method,
            backbone=network,
            labels=labels,
            unlabeled=unlabeled,
            scored=scored,
            budget=budget.windows,
            device=machine.kind,
            hardware=machine.hardware,
            data=dataset.digest,
            code=code_digest(source, method, network),
        )
        facts = _facts(cell, dataset, experiment) | shared
        entries[cell.key] = Entry(cell, experiment.seed_ids, dataset.devices, facts)
    return list(entries.values())


def _counts(
    experiment: Experiment, dataset: Dataset, dealt: list[Sides]
) -> list[tuple[int | None, int | None]]:
    """Pairs of labels and unlabeled, with None for all. Unasked, they are what the data allow."""
    fewest = min(len(captures) for sides in dealt for captures in sides.train)
    # Leave half without a label, unless there are captures that truly have none.
    affordable = fewest if len(dealt[0].ownerless) else max(1, fewest // 2)
    counts = []
    for labels in map(_number, experiment.labels or [min(_USUAL_LABELS, affordable)]):
        usual = dataset.default_unlabeled
        if usual is not None:
            usual = max(0, min(usual, fewest - (labels or fewest)))
        for unlabeled in map(_number, experiment.unlabeled) if experiment.unlabeled else [usual]:
            for sides in dealt:
                select(dataset, sides, labels, unlabeled, scored=None)
            counts.append((labels, unlabeled))
    return counts


def _number(count: int | Literal["all"]) -> int | None:
    return None if count == "all" else count


def _scored_captures(dataset: Dataset, dealt: list[Sides], side: str, most: int | None) -> int:
    """How many captures a trial is scored on, as a mean over the seeds."""
    total = 0
    for sides in dealt:
        for name, captures in zip(dataset.devices, getattr(sides, side), strict=True):
            if not len(captures):
                raise InputError(
                    f"--score {side}: device {name!r} has too few captures for a {side} side"
                )
            total += len(captures[:most])
    return round(total / len(dealt))


def _facts(cell: Cell, dataset: Dataset, experiment: Experiment) -> dict[str, Any]:
    method = cell.method.build()
    groups = ("dataset", "backbone", "hardware", "train", cell.method.name)
    fixed = {key: value for key, value in experiment.set.items() if key.split(".")[0] in groups}
    return {
        "cell": cell.key,
        "dataset": cell.dataset.name,
        "method": cell.method.name,
        "backbone": cell.backbone and cell.backbone.name,
        "labels": cell.labels,
        "unlabeled": cell.unlabeled,
        "settings": json.dumps(cell.settings),
        "fixed": json.dumps(fixed, default=str),
        "caveat": method.caveat or None,
        "skipped": method.objection(dataset.signal) or _misfit(cell.backbone, dataset),
    }


def _misfit(backbone: Component | None, dataset: Dataset) -> str | None:
    if backbone and dataset.signal.kind not in backbone.build().kinds:
        return f"{backbone.name} does not take a {dataset.signal.kind}"
    return None
