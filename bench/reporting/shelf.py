"""What a store holds: its cells and sweeps, and which of them newer code has replaced."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from rffbench.bench.planning.budget import Budget
from rffbench.bench.planning.components import changed_settings, is_built_in
from rffbench.bench.store.folder import Folder
from rffbench.bench.store.records import Record, latest_trials, read_all
from rffbench.bench.trials.spec import FIRST_TUNING_SEED, Cell


@dataclass
class Stored:
    """A cell with its trials, by seed. Of a sweep, the trials are the winner's."""

    trials: dict[int, Record]
    used: int  # when a command last asked for it, in milliseconds
    sweep: dict[str, Any] | None = None
    defaults: dict[int, Record] = field(default_factory=dict)  # a sweep's untuned trials
    newer: "Stored | None" = None  # the same, on the newest code

    @cached_property
    def example(self) -> Record:
        """A trial of the cell as it was asked for."""
        return next(reversed((self.defaults or self.trials).values()))

    @cached_property
    def cell(self) -> Cell:
        return self.example.cell

    @cached_property
    def changed(self) -> dict[str, Any]:
        """The settings that were not at their defaults. A record need not say which."""
        if "changed" in self.example.spec:
            return dict(self.example.spec["changed"])
        cell = self.cell
        if all(is_built_in(part) for part in (cell.dataset, cell.method, cell.backbone) if part):
            return changed_settings(cell, Budget(cell.budget))
        settings = cell.settings.items()  # finding a plug-in's defaults would run its code
        return {k: v for k, v in settings if not k.startswith(("hardware.", "dataset.path"))}

    @cached_property
    def sources(self) -> dict[str, str]:
        """The digest of each module that its trials ran, where a record has them."""
        return next((s for t in self.trials.values() if (s := t.spec.get("sources"))), {})

    @property
    def signals(self) -> str:
        """A digest of its files, or of its simulator's settings and file."""
        dataset = self.cell.dataset
        simulator = repr((sorted(dataset.settings.items()), self.sources.get(dataset.module)))
        return self.cell.data or hashlib.sha256(simulator.encode()).hexdigest()


def read_shelf(folder: Folder) -> list[Stored]:
    """In the order that they were last asked for, whichever worker was the faster."""
    folder.check_readable()
    records = read_all(folder)
    trials = {
        key: {seed: trial for seed, trial in sorted(seeds.items()) if seed < FIRST_TUNING_SEED}
        for key, seeds in latest_trials(records).items()
    }
    used: dict[str, int] = defaultdict(int)
    for record in records:
        key = record.tags.get("cell", "")
        used[key] = max(used[key], record.started, int(record.tags.get("used", 0)))
    asked = {record.tags["cell"] for record in records if "untuned" in record.tags}
    # What only a sweep has asked for was tuned, and must not stand beside what was not.
    shelf = [
        Stored(seeds, used[key])
        for key, seeds in trials.items()
        if (seeds and key in asked)
        or any("optuna_candidate" not in trial.tags for trial in seeds.values())
    ]
    shelf += _sweeps(records, trials, used)
    _find_newer(shelf)
    return sorted(shelf, key=lambda stored: stored.used)


def _sweeps(
    records: list[Record], trials: dict[str, dict[int, Record]], used: dict[str, int]
) -> Iterator[Stored]:
    """One for each number of candidates that a study was finished at, by however many people."""
    finished = {
        (record.tags["optuna_study"], name): record
        for record in records
        for tag, name in record.tags.items()
        if record.tags.get("kind") == "sweep" and tag.startswith("trials.")
    }
    for (_, name), record in finished.items():
        sweep, key = record.artifact(name), record.tags["cell"]
        defaults, winner = trials.get(key, {}), trials.get(sweep["winner_cell"], {})
        if both := {seed: trial for seed, trial in winner.items() if seed in defaults}:
            yield Stored(both, max(used[key], record.started), sweep, defaults)


def _find_newer(shelf: list[Stored]) -> None:
    """An edit may also change a default or add a setting, so either likeness is enough."""
    newest: dict[str, Stored] = {}
    for stored in sorted(shelf, key=lambda each: -each.used):
        keys = [_likeness(stored, each) for each in (stored.changed, stored.cell.settings)]
        rivals = [newest.setdefault(key, stored) for key in keys]
        rivals = [rival.newer or rival for rival in rivals]
        stored.newer = next((r for r in rivals if r.cell.code != stored.cell.code), None)


def _likeness(stored: Stored, settings: dict[str, Any]) -> str:
    spec: dict[str, Any] = asdict(stored.cell) | {"code": None}
    spec |= {
        part: spec[part] and spec[part]["reference"] for part in ("dataset", "method", "backbone")
    }
    selection = stored.sweep and stored.sweep["facts"]["selection"]
    settings = {key: value for key, value in settings.items() if key != "dataset.path"}
    return json.dumps([spec, selection, settings], sort_keys=True)
