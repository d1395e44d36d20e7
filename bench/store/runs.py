"""Trials as MLflow runs, each under the parent run of its cell."""

import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from statistics import fmean

from mlflow.entities import Metric, Param, Run

from rffbench.bench.planning.plan import Entry
from rffbench.bench.store.database import connect
from rffbench.bench.store.folder import Folder
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.spec import Cell
from rffbench.reports.text import printable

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
)


@dataclass(frozen=True)
class Logged:
    """A trial, as the store has it."""

    run_id: str
    outcome: str
    metrics: dict[str, float]
    cause: str | None  # of a crash


class Runs:
    """Only the holder of the folder's lock makes one of these."""

    def __init__(self, folder: Folder) -> None:
        self._client, self._experiment = connect(folder)
        self._parents: dict[str, str] = {}
        for orphan in list(self._search("attributes.status = 'RUNNING' and tags.cell != ''")):
            self._client.set_terminated(orphan.info.run_id, "KILLED")

    def trials(self, cell: Cell) -> dict[int, Logged]:
        """Each seed's latest attempt."""
        found = {}
        for run in self._search(f"tags.cell = '{cell.key}' and tags.kind = 'trial'"):
            if run.info.status in ("FINISHED", "FAILED") and "outcome" in run.data.tags:
                tags = run.data.tags
                found[int(run.data.params["seed"])] = Logged(
                    run.info.run_id, tags["outcome"], run.data.metrics, tags.get("cause")
                )
        return found

    def log(self, entry: Entry, seed: int, result: Result) -> None:
        """The run counts only once it is terminated, so an interruption loses just this trial."""
        tags = {"kind": "trial", "cell": entry.cell.key, "outcome": result.outcome}
        tags |= {"mlflow.parentRunId": self.parent(entry, result.started), **result.environment}
        tags |= {"cause": result.cause[:1000]} if result.error else {}
        run = self._create(f"{entry.cell.method.name} seed {seed}", tags, result.started)

        now = _milliseconds()
        metrics = [Metric(name, value, now, 0) for name, value in result.metrics.items()]
        for name, points in result.curves.items():
            metrics += [Metric(name, value, now, windows) for windows, value in points]
        self._client.log_batch(run, metrics, [*_params(entry), Param("seed", str(seed))])
        self._client.log_dict(run, {"seed": seed, **asdict(entry.cell)}, "spec.json")
        if result.confusion:
            matrices = {"devices": entry.devices, **result.confusion}
            self._client.log_text(run, json.dumps(matrices), "confusion.json")
        if result.error:
            self._client.log_text(run, result.error, "traceback.txt")
        self._client.set_terminated(run, "FAILED" if result.error else "FINISHED")

    def parent(self, entry: Entry, started: float | None = None) -> str:
        """The id of the cell's run."""
        key = entry.cell.key
        if key not in self._parents:
            query = f"tags.cell = '{key}' and tags.kind = 'cell' and attributes.status = 'FINISHED'"
            if existing := next(self._search(query), None):
                run = existing.info.run_id
            else:
                tags = {"kind": "cell", "cell": key, "optuna_study": entry.study}
                run = self._create(entry.name, tags, started)
                self._client.log_batch(run, params=_params(entry))
                self._client.set_terminated(run)
            self._parents[key] = run
        return self._parents[key]

    def summarize(self, entry: Entry, trials: Iterable[Logged]) -> None:
        """Give the cell's run its trials' mean accuracies, with their number as the step."""
        scored = [logged.metrics for logged in trials if logged.metrics]
        means = [
            Metric(name, fmean(each[name] for each in scored), _milliseconds(), len(scored))
            for name in ("test_accuracy", "validation_accuracy")
            if scored and all(name in each for each in scored)
        ]
        self._client.log_batch(self.parent(entry), means)

    def _create(self, name: str, tags: dict[str, str], started: float | None) -> str:
        run = self._client.create_run(self._experiment, _milliseconds(started), tags, name[:250])
        return str(run.info.run_id)

    def _search(self, query: str) -> Iterator[Run]:
        token = None
        while True:
            page = self._client.search_runs(
                [self._experiment], query, order_by=["start_time ASC"], page_token=token
            )
            yield from page
            if not (token := page.token):
                return


def _params(entry: Entry) -> list[Param]:
    cell = entry.cell
    values = {name: entry.facts[name] for name in _FACTS} | cell.settings
    values |= {"labels": cell.labels, "unlabeled": cell.unlabeled}
    values |= {name: "all" for name in ("labels", "unlabeled") if values[name] is None}
    values |= {"device": cell.device, "data": cell.data, "code": cell.code}
    return [Param(name, printable(str(value))) for name, value in values.items()]


def _milliseconds(seconds: float | None = None) -> int:
    return round(1000 * (seconds or time.time()))
