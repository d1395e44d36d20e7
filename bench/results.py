"""From cells and their stored trials to the rows of the frame that `reports` takes."""

import json
from collections.abc import Mapping
from typing import Any

from rffbench.bench.store.records import Record
from rffbench.bench.trials.oracle import ORACLE
from rffbench.bench.trials.spec import Cell
from rffbench.reports.confusion import macro_f1, recalls
from rffbench.reports.lines import counts_text
from rffbench.reports.text import printable
from rffbench.sweeps.experiment import Experiment

Facts = dict[str, Any]

_TEST_OVER_TRAIN = 1 / 3  # of a 3:1:1 split, for a trial that did not record its own


def cell_facts(cell: Cell) -> Facts:
    return {
        "cell": cell.key,
        "dataset": printable(cell.dataset.name),
        "method": cell.method.name,
        "backbone": cell.backbone and cell.backbone.name,
        "labels": cell.labels,
        "unlabeled": cell.unlabeled,
        "settings": json.dumps(cell.settings),
        "code": cell.code,
        "device": cell.device,
        "ceiling": cell.method.reference in ORACLE.values(),
    }


def experiment_facts(cell: Cell, row: str, experiment: Experiment) -> Facts:
    published = experiment.published_for(row or cell.method.name, cell.labels, cell.unlabeled)
    facts = {"row": row or None, "failures": experiment.failures} | published
    for key in experiment.across:  # its values take the place of the counts, which name the table
        counts = counts_text({"labels": cell.labels, "unlabeled": cell.unlabeled})
        facts |= {"across": key, "at": cell.settings[key], "variant": counts}
    return facts


def trial_row(facts: Facts, trial: Record, defaults: Mapping[int, Record] | None = None) -> Facts:
    """`defaults` are the trials of the untuned cell, by seed."""
    side = facts["score"]
    row: Facts = {name.removeprefix(f"{side}_"): value for name, value in trial.metrics.items()}
    row |= {"seed": trial.seed, "run_id": trial.run_id, "outcome": trial.outcome}
    row["cause"] = trial.tags.get("cause")
    if "training_captures" in row and "captures" in row:
        row["overlap"] = row["captures"] / row["training_captures"]
    elif "captures" not in row and trial.params.get("data"):
        row["overlap"] = _TEST_OVER_TRAIN
    if trial.outcome == "diverged":
        chance = row["accuracy"]
        row |= {"macro_f1": chance, "per_device": [chance] * (facts["devices"] + facts["unknown"])}
    elif side in (confusion := trial.artifact("confusion.json", missing={})):
        row |= {"macro_f1": macro_f1(confusion[side]), "per_device": recalls(confusion[side])}
        row["device_names"] = confusion["devices"]
    if defaults and trial.seed in defaults:
        row["default_accuracy"] = defaults[trial.seed].metrics.get(f"{side}_accuracy")
    return row | facts
