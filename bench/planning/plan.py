"""Span an experiment's cells, and see that every one of their trials can be split."""

import json
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from rffbench.bench.planning.budget import Budget
from rffbench.bench.planning.components import changed_settings, reductions
from rffbench.bench.planning.entry import Entry, objection
from rffbench.bench.planning.machine import Machine
from rffbench.bench.planning.rows import ResolvedRow, resolve_rows
from rffbench.bench.planning.sample import Sample
from rffbench.bench.planning.scenario import scenario_for
from rffbench.bench.planning.search import check_space, search_for, tuning_seeds
from rffbench.bench.results import cell_facts, experiment_facts
from rffbench.bench.trials.code import code_digest
from rffbench.bench.trials.spec import Cell
from rffbench.datasets.types import Signal
from rffbench.sweeps.experiment import Experiment


def plan(experiment: Experiment, machine: Machine, cache: Path | None = None) -> list[Entry]:
    """`cache` is where datasets of files keep their windows."""
    budget = Budget.parse(experiment.budget)
    rows = resolve_rows(experiment, budget, cache)
    check_space(experiment.space, rows)
    entries = {
        (entry.facts["row"], entry.cell.key): entry
        for resolved in rows
        for entry in _entries(resolved, experiment, budget, machine)
    }
    return list(entries.values())


def _entries(
    resolved: ResolvedRow, experiment: Experiment, budget: Budget, machine: Machine
) -> Iterator[Entry]:
    sample = Sample(resolved.dataset, resolved.row, experiment.seed_ids, budget, experiment.tunes)
    shared = sample.facts(experiment.score) | {"budget": budget.name, "selection": "final model"}
    seeds = tuning_seeds(experiment.tuning_seeds if experiment.tunes else 0)
    if seeds:
        shared["validation_labels"] = sample.validation_labels(seeds)
    hardware, dataset = machine.hardware(resolved.row.set), sample.dataset
    scenario = scenario_for(resolved.row.set, dataset, experiment.unknown)
    shared |= {"unknown": experiment.unknown, "devices": len(dataset.devices) - experiment.unknown}
    for method, backbone, counts in product(
        resolved.methods, resolved.backbones, sample.counts(also=seeds)
    ):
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
            data=dataset.digest,
            code=code_digest(resolved.source, method, network),
            unknown=experiment.unknown,
            scenario=scenario,
        )
        facts = shared | _facts(cell, dataset.signal, budget)
        facts |= _experiment_facts(cell, resolved.row.name, experiment)
        search = search_for(cell, resolved.row.set, experiment)
        yield Entry(cell, experiment.seed_ids, dataset.devices, dataset.signal, facts, search)


def _facts(cell: Cell, signal: Signal, budget: Budget) -> dict[str, Any]:
    method = cell.method.build()
    caveats = [f"{cell.method.name} {method.caveat}."] if method.caveat else []
    caveats += reductions(cell.backbone, budget) if cell.backbone else []
    return cell_facts(cell) | {
        "changed": json.dumps(changed_settings(cell, budget)),
        "caveats": "\n".join(caveats),
        "skipped": objection(cell, signal),
    }


def _experiment_facts(cell: Cell, row: str, experiment: Experiment) -> dict[str, Any]:
    fixed = {
        key: value
        for key, value in experiment.set.items()
        if key.replace("train.", f"{cell.method.name}.", 1) in cell.settings
    }
    return experiment_facts(cell, row, experiment) | {"fixed": json.dumps(fixed, default=str)}
