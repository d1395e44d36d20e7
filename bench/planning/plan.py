"""Span an experiment's cells, and see that every one of their trials can be split."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from rffbench.bench.planning.budget import Budget
from rffbench.bench.planning.components import misfit, reductions
from rffbench.bench.planning.machine import Machine
from rffbench.bench.planning.rows import ResolvedRow, resolve_rows
from rffbench.bench.planning.sample import Sample
from rffbench.bench.trials.code import code_digest
from rffbench.bench.trials.spec import Cell, Trial
from rffbench.datasets.types import Signal
from rffbench.reports.accuracy import counts_text
from rffbench.reports.text import printable
from rffbench.sweeps.experiment import Experiment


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
        what = f"{self.facts['row'] or self.facts['method']} {counts_text(self.facts)}"
        conditions = (self.facts[key] for key in ("backbone", "dataset", "budget"))
        return ", ".join(filter(None, [what, *conditions]))

    @property
    def study(self) -> str:
        return f"{self.cell.method.name}-{self.cell.key}"


def plan(experiment: Experiment, machine: Machine) -> list[Entry]:
    budget = Budget.parse(experiment.budget)
    entries = {
        (entry.facts["row"], entry.cell.key): entry
        for resolved in resolve_rows(experiment, budget)
        for entry in _entries(resolved, experiment, budget, machine)
    }
    return list(entries.values())


def _entries(
    resolved: ResolvedRow, experiment: Experiment, budget: Budget, machine: Machine
) -> Iterator[Entry]:
    sample = Sample(resolved.dataset, resolved.row, experiment.seed_ids, budget)
    shared = sample.facts(experiment.score) | {"budget": budget.name, "selection": "final model"}
    hardware = machine.hardware(resolved.row.set)
    for method, backbone, counts in product(resolved.methods, resolved.backbones, sample.counts()):
        network = backbone if method.build().uses_backbone else None
        cell = Cell(
            dataset=resolved.source,
            where=sample.where,
            rule=sample.rule,
            method=method,
            backbone=network,
            labels=counts[0],
            unlabeled=counts[1],
            scored=sample.scored,
            budget=budget.windows,
            device=machine.kind,
            hardware=hardware,
            data=sample.dataset.digest,
            code=code_digest(resolved.source, method, network),
        )
        facts = shared | _facts(cell, sample.dataset.signal, budget)
        facts |= _experiment_facts(cell, resolved.row.name, experiment)
        yield Entry(cell, experiment.seed_ids, sample.dataset.devices, facts)


def _facts(cell: Cell, signal: Signal, budget: Budget) -> dict[str, Any]:
    method = cell.method.build()
    caveats = [f"{cell.method.name} {method.caveat}."] if method.caveat else []
    caveats += reductions(cell.backbone, budget) if cell.backbone else []
    return {
        "cell": cell.key,
        "dataset": printable(cell.dataset.name),
        "method": cell.method.name,
        "backbone": cell.backbone and cell.backbone.name,
        "labels": cell.labels,
        "unlabeled": cell.unlabeled,
        "settings": json.dumps(cell.settings),
        "caveats": "\n".join(caveats),
        "skipped": method.objection(signal) or (cell.backbone and misfit(cell.backbone, signal)),
    }


def _experiment_facts(cell: Cell, row: str, experiment: Experiment) -> dict[str, Any]:
    fixed = {
        key: value
        for key, value in experiment.set.items()
        if key.replace("train.", f"{cell.method.name}.", 1) in cell.settings
    }
    facts: dict[str, Any] = {"row": row or None, "fixed": json.dumps(fixed, default=str)}
    return facts | experiment.published_for(row or cell.method.name, cell.labels, cell.unlabeled)
