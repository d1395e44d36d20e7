"""Reach a team's MLflow server, and read its runs as `Tables` reads a folder's."""

import math
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from mlflow import MlflowClient
from mlflow.entities import Experiment, Run
from mlflow.exceptions import MlflowException
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.rest_utils import http_request

from rffbench.bench.addresses import Address
from rffbench.bench.errors import InputError, cause_of
from rffbench.bench.outputs import write_file
from rffbench.bench.store.folder import EXPERIMENT, EXPERIMENT_TAGS
from rffbench.bench.store.tables import Point, Row

_ANSWER_SECONDS = 5
_UNCHANGING = ("spec.json", "confusion.json")
_GREETING = f"/api/2.0/mlflow/experiments/get-by-name?experiment_name={EXPERIMENT}"


class Server:
    def __init__(self, address: Address, cache: Path) -> None:
        self._address, self._copies = address, cache / "runs"
        self.client = MlflowClient(address.uri)

    def writable_experiment(self) -> str:
        with self._asking():
            experiment = self._experiment() or self._new_experiment()
        files = urlsplit(experiment.artifact_location)
        if files.scheme in ("", "file") and not Path(unquote(files.path)).parent.is_dir():
            raise self._address.error(
                f"keeps the runs' files in {experiment.artifact_location}, which this machine "
                "lacks; start it with --artifacts-destination, on a database of its own"
            )
        return str(experiment.experiment_id)

    def all(self) -> list[Row]:
        return self._rows([""])

    def tagged(self, tag: str, values: list[str]) -> list[Row]:
        return self._rows([f"tags.{tag} = {value!r}" for value in values])

    def by_id(self, start: str) -> list[Row]:
        return self._rows([f"run_id LIKE '{start}%'"] if re.fullmatch("[0-9a-f]+", start) else [])

    def curves(self, run_ids: list[str]) -> list[Point]:
        with self._asking():
            points = [
                (run, last.key, each.step, None if math.isnan(each.value) else each.value)
                for run in run_ids
                for last in self.client.get_run(run).to_proto().data.metrics
                if last.step
                for each in self.client.get_metric_history(run, last.key)
                if each.step
            ]
        return sorted(points, key=lambda point: point[:3])

    def artifact(self, run_id: str, name: str) -> bytes | None:
        """A download takes a tenth of a second, so a copy is kept of what never changes."""
        if name not in _UNCHANGING or not run_id.isalnum():
            return self._download(run_id, name)
        with suppress(OSError):
            return (self._copies / run_id / name).read_bytes()
        if content := self._download(run_id, name):
            with suppress(InputError):  # a report needs no room on the disk
                write_file(self._copies / run_id / name, content)
        return content

    def _download(self, run_id: str, name: str) -> bytes | None:
        with self._asking(), tempfile.TemporaryDirectory() as scratch:
            try:
                return Path(self.client.download_artifacts(run_id, name, scratch)).read_bytes()
            except (MlflowException, OSError):
                if any(file.path == name for file in self.client.list_artifacts(run_id)):
                    raise
                return None

    def _experiment(self) -> Experiment | None:
        found = self.client.get_experiment_by_name(EXPERIMENT)
        if found and found.lifecycle_stage != "active":
            raise self._address.error(f"its experiment {EXPERIMENT!r} was deleted; restore it")
        return found

    def _new_experiment(self) -> Experiment:
        try:
            made = self.client.create_experiment(EXPERIMENT, tags=EXPERIMENT_TAGS)
        except MlflowException:
            if theirs := self._experiment():  # somebody else was faster
                return theirs
            raise
        return self.client.get_experiment(made)

    def _rows(self, queries: list[str]) -> list[Row]:
        with self._asking():
            if not (experiment := self._experiment()):
                return []
            found = (run for query in queries for run in self._search(experiment, query))
            runs = {run.info.run_id: run for run in found}
        rows = [
            (key, r.info.status, r.info.start_time, r.data.tags, r.data.params, r.data.metrics)
            for key, r in runs.items()
        ]
        return sorted(rows, key=lambda row: row[2])

    def _search(self, experiment: Experiment, query: str) -> Iterator[Run]:
        """A run that is added meanwhile can make a page repeat one, but not skip one."""
        ids, token = [experiment.experiment_id], None
        while True:
            yield from (page := self.client.search_runs(ids, query, page_token=token))
            if not (token := page.token):
                return

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except (MlflowException, OSError) as error:
            raise self._address.error(f"failed: {cause_of(error)}") from None


@lru_cache(1)  # each command has an address of its own
def reach(address: Address, cache: Path) -> Server:
    """The first request is tried once. Later ones get MLflow's minutes of patience."""
    login = get_default_host_creds(address.uri)
    try:
        answer = http_request(login, _GREETING, "GET", max_retries=0, timeout=_ANSWER_SECONDS)
    except (MlflowException, OSError, ValueError) as error:
        remedy = "unset it to use the store's folder"
        raise address.error(f"does not answer: {cause_of(error)}; {remedy}") from None
    if answer.status_code in (401, 403):
        remedy = "set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD"
        remedy += (answer.status_code == 403) * ", or add this name to its --allowed-hosts"
        raise address.error(f"refuses this request ({answer.status_code}); {remedy}")
    if "json" not in answer.headers.get("Content-Type", ""):
        raise address.error(f"does not answer as an MLflow server does ({answer.status_code})")
    return Server(address, cache)
