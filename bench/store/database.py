"""Open a store's MLflow database, wherever it has been moved and whichever MLflow wrote it."""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import mlflow
from alembic.script import ScriptDirectory
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from rffbench.bench.errors import InputError, cause_of
from rffbench.bench.store.folder import EXPERIMENT, EXPERIMENT_TAGS, Folder, sqlite_uri
from rffbench.bench.store.server import reach
from rffbench.bench.store.tables import opened

_DRAFT = ".mlflow-draft-"


def connect(folder: Folder, say: Callable[[str], None] = print) -> tuple[MlflowClient, str]:
    """A client, and the id of the experiment that holds every run.

    Only the holder of the folder's lock may find the database missing or outdated.
    """
    if folder.server:
        server = reach(folder.server, folder.cache)
        return server.client, server.writable_experiment()
    if not folder.database.exists():
        _create(folder)
    elif is_outdated(folder):
        _upgrade(folder, say)
    follow_move(folder)
    try:
        client = MlflowClient(sqlite_uri(folder.database))
        experiment = client.get_experiment_by_name(EXPERIMENT)
    except MlflowException as error:
        raise InputError(f"{folder.database}: cannot be opened: {cause_of(error)}") from error
    if experiment is None or experiment.lifecycle_stage != "active":
        raise InputError(
            f"{folder.database}: has no MLflow experiment {EXPERIMENT!r}; if it was renamed or "
            "deleted, undo that, or choose another --store"
        )
    return client, experiment.experiment_id


def follow_move(folder: Folder) -> None:
    """MLflow keeps absolute paths to artifacts, and has no call that changes them."""
    with closing(sqlite3.connect(folder.database)) as database, database:
        query = "SELECT experiment_id, artifact_location FROM experiments WHERE name = ?"
        here = folder.artifacts.as_uri()
        for number, there in database.execute(query, [EXPERIMENT]).fetchall():
            if there != here:
                database.execute(
                    "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                    [here, number],
                )
                database.execute(
                    "UPDATE runs SET artifact_uri = replace(artifact_uri, ?, ?)", [there, here]
                )


def is_outdated(folder: Folder) -> bool:
    """Whether an older MLflow wrote it."""
    with opened(folder.database) as database:
        (found,) = database.execute("SELECT max(version_num) FROM alembic_version").fetchone()
    migrations = ScriptDirectory(Path(mlflow.__file__).parent / "store" / "db_migrations")
    newest, *older = (each.revision for each in migrations.walk_revisions())
    if found not in (newest, *older):
        raise InputError(
            f"{folder.database}: was written by a newer MLflow than {mlflow.__version__}; "
            "upgrade mlflow to write to it"
        )
    return found in older


def _create(folder: Folder) -> None:
    with _drafted(folder) as draft:
        MlflowClient(sqlite_uri(draft)).create_experiment(
            EXPERIMENT, folder.artifacts.as_uri(), tags=EXPERIMENT_TAGS
        )


def _upgrade(folder: Folder, say: Callable[[str], None]) -> None:
    from mlflow.db import upgrade

    backup = folder.root / f"mlflow-before-{mlflow.__version__}.db"
    say(f"Upgrading the store for MLflow {mlflow.__version__}. The old database is kept: {backup}")
    with _drafted(folder) as draft:
        with opened(folder.database) as old, closing(sqlite3.connect(draft)) as new:
            old.backup(new)
        Path(shutil.copy(draft, draft.with_name(backup.name))).replace(backup)
        try:
            upgrade.main([sqlite_uri(draft)], standalone_mode=False)
        except Exception as error:
            problem = f"cannot be upgraded, and is left as it was: {cause_of(error)}"
            raise InputError(f"{folder.database}: {problem}") from error


@contextmanager
def _drafted(folder: Folder) -> Iterator[Path]:
    """A schema takes seconds to make, and an interruption must not leave half of one."""
    for left in folder.root.glob(f"{_DRAFT}*"):  # by a kill
        shutil.rmtree(left, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=_DRAFT, dir=folder.root) as scratch:
        yield (draft := Path(scratch, folder.database.name))
        draft.replace(folder.database)
