"""Open a store's MLflow database, wherever the store has been moved."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from rffbench.bench.errors import InputError
from rffbench.bench.store.folder import EXPERIMENT, Folder, sqlite_uri


def connect(folder: Folder) -> tuple[MlflowClient, str]:
    """A client, and the id of the experiment that holds every run."""
    if not folder.database.exists():
        _create(folder)
    try:
        follow_move(folder)
        client = MlflowClient(sqlite_uri(folder.database))
        experiment = client.get_experiment_by_name(EXPERIMENT)
    except (sqlite3.DatabaseError, MlflowException) as error:
        raise InputError(f"{folder.database}: cannot be opened: {error}") from error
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


def _create(folder: Folder) -> None:
    """It takes seconds, so it is made aside: an interruption must not leave half a schema."""
    with tempfile.TemporaryDirectory(dir=folder.root) as scratch:
        draft = Path(scratch, folder.database.name)
        MlflowClient(sqlite_uri(draft)).create_experiment(
            EXPERIMENT,
            folder.artifacts.as_uri(),
            tags={"mlflow.experimentKind": "custom_model_development"},
        )
        draft.replace(folder.database)
