"""Write MLflow runs: each trial under the run of its cell, or of its candidate in a sweep."""

import hashlib
import json
import platform
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict
from statistics import fmean
from typing import Any

from mlflow.entities import Metric, Param, RunTag

from rffbench.bench.planning.entry import Entry
from rffbench.bench.store.database import connect
from rffbench.bench.store.folder import Folder
from rffbench.bench.store.records import Record, read_tagged
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.spec import Trial
from rffbench.reports.text import printable
from rffbench.sweeps.search import Candidate

_STATUS = {"complete": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}
_KINDS = ("trial", "cell", "sweep", "candidate", "model")
_FACTS = (
    "dataset",
    "method",
    "backbone",
    "budget",
    "split",
    "notes",
    "selection",
    "window",
    "silence",
    "devices",
    "unknown",
)


class Runs:
    """Only the holder of the folder's lock makes one of these."""

    def __init__(self, folder: Folder, say: Callable[[str], None]) -> None:
        self._client, self._experiment = connect(folder, say)
        self._signature = signature(folder)
        self.close_orphans()
        parents = read_tagged(folder, "kind", ["cell", "sweep", "candidate"])
        self._parents = {_identity(run.tags): run.run_id for run in parents if run.params}
        self._candidates = {run.run_id: run.tags.get("mlflow_runs") for run in parents}

    def close_orphans(self) -> None:
        """The runs that an interruption left half logged."""
        query = ["attributes.status = 'RUNNING'"]
        query += [f"tags.{tag} = '{value}'" for tag, value in self._signature.items()]
        for orphan in self._client.search_runs([self._experiment], " and ".join(query)):
            if orphan.data.tags.get("kind") in _KINDS:
                self._client.set_terminated(orphan.info.run_id, "KILLED")

    def log(self, entry: Entry, trial: Trial, result: Result) -> None:
        """The run counts only once it is terminated, so an interruption loses just this trial."""
        parent = self._parent("candidate" if trial.tunes else "cell", entry, result.started)
        tags = {"kind": "trial", "cell": entry.cell.key, "outcome": result.outcome}
        tags |= {"mlflow.parentRunId": parent, **result.environment}
        tags |= {} if entry.candidate is None else _study_tags(entry)
        tags |= {"cause": result.cause[:1000]} if result.cause else {}
        run = self._create(f"{entry.cell.method.name} seed {trial.seed}", tags, result.started)

        now = milliseconds()
        metrics = [Metric(name, value, now, 0) for name, value in result.metrics.items()]
        for name, points in result.curves.items():
            metrics += [Metric(name, value, now, windows) for windows, value in points]
        self._client.log_batch(run, metrics, [*params_of(entry), Param("seed", str(trial.seed))])
        spec = {"seed": trial.seed, **asdict(entry.cell), "sources": result.sources}
        spec |= {"changed": json.loads(entry.facts["changed"]), "caveats": entry.facts["caveats"]}
        self._client.log_dict(run, spec, "spec.json")
        if result.confusion:
            matrices = {"devices": entry.devices, **result.confusion}
            self._client.log_text(run, json.dumps(matrices), "confusion.json")
        if result.error:
            self._client.log_text(run, result.error, "traceback.txt")
        self._client.set_terminated(run, "FAILED" if result.error else "FINISHED")

    def summarize(self, entry: Entry, trials: Iterable[Record]) -> None:
        """Give the cell's run its trials' mean accuracies, with their number as the step.

        The tag `used` tells a report which code is the newest, also after an edit was undone.
        """
        scored = [trial.metrics for trial in trials if trial.metrics]
        means = [
            Metric(name, fmean(each[name] for each in scored), 0, len(scored))
            for name in ("test_accuracy", "validation_accuracy")
            if scored and all(name in each for each in scored)
        ]
        tags = [RunTag("used", str(milliseconds()))]
        tags += [RunTag("untuned", "true")] if entry.candidate is None else []
        self._client.log_batch(self._parent("cell", entry), means, tags=tags)

    def begin_sweep(self, entry: Entry) -> None:
        self._parent("sweep", entry)

    def conclude(self, entry: Entry, candidate: Candidate) -> str:
        """Give the candidate's run its state and value, and return that run's id."""
        run, trials = self._parent("candidate", entry), json.dumps(candidate.links["mlflow_runs"])
        if self._candidates.get(run) != trials:
            self._client.set_terminated(run, _STATUS[candidate.state])
            value, seeds = candidate.value, len(candidate.accuracies)
            metrics = [] if value is None else [Metric("validation_accuracy", value, 0, seeds)]
            tags = {"state": candidate.state, "mlflow_runs": trials}
            self._client.log_batch(run, metrics, tags=[RunTag(*tag) for tag in tags.items()])
        return run

    def record_sweep(self, entry: Entry, trials: int, sweep: dict[str, Any]) -> None:
        """As a report needs it. The tag comes last, so the file that it names is whole."""
        run, name = self._parent("sweep", entry), f"sweep-{trials}.json"
        self._client.log_text(run, json.dumps(sweep), name)
        self._client.set_tag(run, f"trials.{trials}", name)

    def _parent(self, kind: str, entry: Entry, started: float | None = None) -> str:
        """The id of the run of the entry's cell, sweep or candidate, made if need be."""
        tags = {"kind": kind, "cell": entry.cell.key, "optuna_study": entry.study}
        tags |= _study_tags(entry) if kind == "candidate" else {}
        if (identity := _identity(tags)) not in self._parents:
            if kind == "candidate":
                tags["mlflow.parentRunId"] = self._parents["sweep", entry.study, None, None]
            run = self._create(
                f"sweep of {entry.name}" if kind == "sweep" else entry.name, tags, started
            )
            self._client.set_terminated(run)
            self._client.log_batch(run, params=params_of(entry))
            self._parents[identity] = run
        return self._parents[identity]

    def _create(self, name: str, tags: dict[str, str], started: float | None) -> str:
        tags = tags | self._signature
        run = self._client.create_run(self._experiment, milliseconds(started), tags, name[:250])
        return str(run.info.run_id)


def signature(folder: Folder) -> dict[str, str]:
    """Tags that tell a folder's runs from those that others are writing to the same server."""
    writer = hashlib.sha256(ascii((platform.node(), folder.root)).encode()).hexdigest()[:16]
    return {"writer": writer} if folder.server else {}


def _identity(tags: dict[str, str]) -> tuple[str | None, ...]:
    kind = tags["kind"]
    study = None if kind == "cell" else tags["optuna_study"]
    return kind, study, None if kind == "sweep" else tags["cell"], tags.get("optuna_candidate")


def _study_tags(entry: Entry) -> dict[str, str]:
    return {"optuna_study": entry.study, "optuna_candidate": str(entry.candidate)}


def params_of(entry: Entry) -> list[Param]:
    cell = entry.cell
    values = {name: entry.facts[name] for name in _FACTS} | cell.settings
    values |= {"labels": cell.labels, "unlabeled": cell.unlabeled}
    values |= {name: "all" for name in ("labels", "unlabeled") if values[name] is None}
    values |= {"device": cell.device, "data": cell.data, "code": cell.code}
    return [Param(name, printable(str(value))) for name, value in values.items()]


def milliseconds(seconds: float | None = None) -> int:
    return round(1000 * (seconds or time.time()))
