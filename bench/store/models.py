"""Log a model to MLflow: its settings, the accuracy to expect, and a copy of its files."""

from collections.abc import Callable
from pathlib import Path

import polars as pl
from mlflow.entities import Metric

from rffbench.bench.planning.entry import Entry
from rffbench.bench.store.database import connect
from rffbench.bench.store.folder import Folder
from rffbench.bench.store.runs import milliseconds, params_of, signature

_METRICS = ("expected_accuracy", "noisier_accuracy", "drifted_accuracy")


def log_model(
    folder: Folder, entry: Entry, model: Path, expected: pl.DataFrame, say: Callable[[str], None]
) -> None:
    client, experiment = connect(folder, say)
    name = f"model of {entry.cell.dataset.name}, by {entry.cell.method.name}"[:250]
    tags = {"kind": "model", **signature(folder)}
    run = client.create_run(experiment, tags=tags, run_name=name).info.run_id
    accuracies = zip(_METRICS, expected["accuracy"], strict=False)
    metrics = [Metric(key, value, milliseconds(), 0) for key, value in accuracies]
    client.log_batch(run, metrics, params_of(entry))
    client.log_artifacts(run, str(model), "model")
    client.set_terminated(run)
