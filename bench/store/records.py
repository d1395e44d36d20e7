"""Read a store's runs, with no lock and no write."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rffbench.bench.errors import InputError, cause_of
from rffbench.bench.store.folder import Folder
from rffbench.bench.store.tables import Point, Tables
from rffbench.bench.trials.spec import Cell

if TYPE_CHECKING:
    from rffbench.bench.store.server import Server


@dataclass(frozen=True)
class Record:
    """An MLflow run: a trial, or the cell, sweep or candidate that it is nested under."""

    folder: Folder
    run_id: str
    status: str
    started: int  # Unix time, in milliseconds
    tags: dict[str, str] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)  # of a curve, its last value

    @property
    def is_trial(self) -> bool:
        """One that was logged whole."""
        return self.tags.get("kind") == "trial" and self.status in ("FINISHED", "FAILED")

    @property
    def seed(self) -> int:
        return int(self.params["seed"])

    @property
    def outcome(self) -> str:
        return self.tags["outcome"]

    @cached_property
    def spec(self) -> dict[str, Any]:
        return dict(self.artifact("spec.json"))

    @property
    def cell(self) -> Cell:
        try:
            return Cell.from_json(self.spec)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"run {self.run_id}: its spec.json is damaged: {error!r}") from error

    def artifact(self, name: str, missing: Any = None) -> Any:
        """A JSON file's content. If `missing` is given, that stands in for a file that is not."""
        try:
            if (content := _source(self.folder).artifact(self.run_id, name)) is not None:
                return json.loads(content)
            if missing is not None:
                return missing
            cause = "it is missing"
        except (OSError, ValueError) as error:
            cause = cause_of(error)
        raise InputError(
            f"{name} of run {self.run_id} in {self.folder.place}: cannot be read: {cause}"
        )


def is_finished(trial: Record | None) -> bool:
    """A trial that crashed is not, so it is tried again."""
    return trial is not None and trial.is_trial and trial.outcome != "crashed"


def read_all(folder: Folder) -> list[Record]:
    """Oldest first, as from the other readers. A store that does not exist yet has none."""
    return [Record(folder, *run) for run in _source(folder).all()]


def read_tagged(folder: Folder, tag: str, values: Iterable[str]) -> list[Record]:
    return [Record(folder, *run) for run in _source(folder).tagged(tag, list(values))]


def read_by_id(folder: Folder, start: str) -> list[Record]:
    return [Record(folder, *run) for run in _source(folder).by_id(start)]


def read_curves(folder: Folder, run_ids: Iterable[str]) -> list[Point]:
    return _source(folder).curves(list(run_ids))


def check_reachable(folder: Folder) -> None:
    _source(folder)


def latest_trials(records: Iterable[Record]) -> dict[str, dict[int, Record]]:
    """By cell and seed, the attempt that finished each trial, or else the last.

    On a server, two people may have trained the same trial at once. The first one stands.
    """
    found: dict[str, dict[int, Record]] = defaultdict(dict)
    for record in records:
        if record.is_trial and not is_finished(found[record.tags["cell"]].get(record.seed)):
            found[record.tags["cell"]][record.seed] = record
    return found


def _source(folder: Folder) -> "Tables | Server":
    if not folder.server:
        return Tables(folder)
    from rffbench.bench.store.server import reach  # it brings MLflow

    return reach(folder.server, folder.cache)
