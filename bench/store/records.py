"""Read a store's runs, with no lock and no write.

MLflow's client takes seconds to import and milliseconds a run, so this asks its tables directly.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rffbench.bench.errors import InputError
from rffbench.bench.store.folder import EXPERIMENT, Folder
from rffbench.bench.trials.spec import Cell

_RUNS = """
    SELECT run_uuid, status, start_time FROM runs JOIN experiments USING (experiment_id)
    WHERE experiments.name = ? AND runs.lifecycle_stage = 'active' AND {} ORDER BY start_time
"""
_AMONG = "IN (SELECT value FROM json_each(?))"
_LOCK_SECONDS = 60  # a writer holds SQLite's own lock for one statement at a time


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
        path = self.folder.artifacts.joinpath(self.run_id, "artifacts", name)
        try:
            return json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            if missing is not None and isinstance(error, FileNotFoundError):
                return missing
            cause = error.strerror if isinstance(error, OSError) else error
            raise InputError(f"{path}: cannot be read: {cause}") from error


def is_finished(trial: Record | None) -> bool:
    """A trial that crashed is not, so it is tried again."""
    return trial is not None and trial.is_trial and trial.outcome != "crashed"


def read_all(folder: Folder) -> list[Record]:
    return _read(folder, "1", [])


def read_tagged(folder: Folder, tag: str, values: Iterable[str]) -> list[Record]:
    condition = f"run_uuid IN (SELECT run_uuid FROM tags WHERE key = ? AND value {_AMONG})"
    return _read(folder, condition, [tag, json.dumps(list(values))])


def read_by_id(folder: Folder, start: str) -> list[Record]:
    return _read(folder, "instr(run_uuid, ?) = 1", [start])


def latest_trials(records: Iterable[Record]) -> dict[str, dict[int, Record]]:
    """By cell and seed, the last attempt at each trial."""
    found: dict[str, dict[int, Record]] = defaultdict(dict)
    for record in records:
        if record.is_trial:
            found[record.tags["cell"]][record.seed] = record
    return found


def read_curves(folder: Folder, run_ids: Iterable[str]) -> list[tuple[str, str, int, float | None]]:
    """Run, name, windows trained on and value, of each point. A NaN is None."""
    query = f"""
        SELECT run_uuid, key, step, CASE WHEN is_nan THEN NULL ELSE value END FROM metrics
        WHERE step > 0 AND run_uuid {_AMONG} ORDER BY run_uuid, key, step
    """
    with _opened(folder) as database:
        return database.execute(query, [json.dumps(list(run_ids))]).fetchall()


def _read(folder: Folder, condition: str, values: list[str]) -> list[Record]:
    """Oldest first. A store that does not exist yet has none."""
    if not folder.database.exists():
        return []
    with _opened(folder) as database:
        runs = database.execute(_RUNS.format(condition), [EXPERIMENT, *values])
        records = {run[0]: Record(folder, *run) for run in runs}
        for table in ("tags", "params", "latest_metrics"):
            query = f"SELECT run_uuid, key, value FROM {table} WHERE run_uuid {_AMONG}"
            attribute = table.removeprefix("latest_")
            for run, key, value in database.execute(query, [json.dumps(list(records))]).fetchall():
                getattr(records[run], attribute)[key] = value
    return list(records.values())


@contextmanager
def _opened(folder: Folder) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(folder.database, _LOCK_SECONDS)) as database:
            yield database
    except sqlite3.DatabaseError as error:
        raise InputError(f"{folder.database}: cannot be opened: {error}") from error
