"""Read the runs in a store's folder.

MLflow's client takes seconds to import and milliseconds a run, so this asks its tables directly.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from rffbench.bench.errors import InputError
from rffbench.bench.store.folder import EXPERIMENT, Folder

# Id, status, start, tags, parameters and metrics.
Row = tuple[str, str, int, dict[str, str], dict[str, str], dict[str, float]]
# Run, curve, windows trained on, and value. A NaN is None.
Point = tuple[str, str, int, float | None]

_RUNS = """
    SELECT run_uuid, status, start_time FROM runs JOIN experiments USING (experiment_id)
    WHERE experiments.name = ? AND runs.lifecycle_stage = 'active' AND {} ORDER BY start_time
"""
_AMONG = "IN (SELECT value FROM json_each(?))"
_LOCK_SECONDS = 60  # a writer holds SQLite's own lock for one statement at a time


class Tables:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def all(self) -> list[Row]:
        return self._rows("1", [])

    def tagged(self, tag: str, values: list[str]) -> list[Row]:
        condition = f"run_uuid IN (SELECT run_uuid FROM tags WHERE key = ? AND value {_AMONG})"
        return self._rows(condition, [tag, json.dumps(values)])

    def by_id(self, start: str) -> list[Row]:
        return self._rows("instr(run_uuid, ?) = 1", [start])

    def curves(self, run_ids: list[str]) -> list[Point]:
        query = f"""
            SELECT run_uuid, key, step, CASE WHEN is_nan THEN NULL ELSE value END FROM metrics
            WHERE step > 0 AND run_uuid {_AMONG} ORDER BY run_uuid, key, step
        """
        with opened(self._folder.database) as database:
            return database.execute(query, [json.dumps(run_ids)]).fetchall()

    def artifact(self, run_id: str, name: str) -> bytes | None:
        try:
            return self._folder.artifacts.joinpath(run_id, "artifacts", name).read_bytes()
        except FileNotFoundError:
            return None

    def _rows(self, condition: str, values: list[str]) -> list[Row]:
        if not self._folder.database.exists():
            return []
        with opened(self._folder.database) as database:
            runs = database.execute(_RUNS.format(condition), [EXPERIMENT, *values])
            rows: dict[str, Any] = {run[0]: (*run, {}, {}, {}) for run in runs}
            for column, table in enumerate(("tags", "params", "latest_metrics"), start=3):
                query = f"SELECT run_uuid, key, value FROM {table} WHERE run_uuid {_AMONG}"
                for run, key, value in database.execute(query, [json.dumps(list(rows))]).fetchall():
                    rows[run][column][key] = value
        return list(rows.values())


@contextmanager
def opened(database: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(database, timeout=_LOCK_SECONDS)) as connection:
            yield connection
    except sqlite3.DatabaseError as error:
        raise InputError(f"{database}: cannot be opened: {error}") from error
