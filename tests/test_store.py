import json
import os
import shutil
import socket
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL, load_study, planned, tone, written

from rffbench import bench
from rffbench.bench.store.database import connect
from rffbench.bench.store.folder import Folder
from rffbench.bench.store.records import Record, latest_trials
from rffbench.bench.trials import code
from rffbench.bench.trials.run import run_trial

pytestmark = pytest.mark.usefixtures("in_process", "with_probes")


def only_candidate(store, study):
    (candidate,) = load_study(store, study).trials
    return candidate


def test_a_trial_is_a_run_under_its_cell_and_a_cell_is_a_study(store):
    settings = SMALL | {"proposal.tau": 0.1}
    options = {"method": "proposal", "budget": 2000, "seeds": 2, "settings": settings}
    (cell,) = bench.run(store=store, **options).to_dicts()
    client, experiment = connect(Folder(store))
    assert len(client.search_runs([experiment])) == 3
    runs = [client.get_run(run_id) for run_id in cell["run_ids"]]
    assert [run.data.metrics["test_accuracy"] for run in runs] == cell["per_seed"]

    run, run_id = runs[1].data, cell["run_ids"][1]
    assert (run.params["seed"], run.params["proposal.tau"]) == ("1", "0.1")
    assert {"version.torch", "version.rffbench", "hardware.cpu"} <= run.tags.keys()
    for curve in ("supervised_loss", "unlabeled_loss", "acceptance"):
        assert len(client.get_metric_history(run_id, curve)) > 20
    confusion = json.loads(Path(client.download_artifacts(run_id, "confusion.json")).read_text())
    assert np.trace(confusion["test"]) == pytest.approx(cell["per_seed"][1])  # of 100 windows
    parent = client.get_run(run.tags["mlflow.parentRunId"]).data
    assert parent.metrics["test_accuracy"] == pytest.approx(cell["accuracy"])

    candidate = only_candidate(store, parent.tags["optuna_study"])
    assert candidate.user_attrs["mlflow_runs"] == cell["run_ids"]
    assert [path.name for path in Path().iterdir()] == ["store"]


def test_a_study_and_score_validation_see_validation_not_test(store):
    options = {"method": "nearest", "settings": SMALL, "store": store}
    bench.run(seeds=1, **options)
    os.truncate(
        store / "optuna.journal", (store / "optuna.journal").stat().st_size - 20
    )  # disk full
    test, validation = (bench.run(score=side, **options) for side in ("test", "validation"))
    assert validation["run_ids"].equals(test["run_ids"])
    assert test["accuracy"][0] != validation["accuracy"][0]
    candidate = only_candidate(store, f"nearest-{test['cell'][0]}")
    assert candidate.value == pytest.approx(validation["accuracy"][0])


def test_only_what_is_missing_or_changed_is_trained(folder, store, tmp_path):
    def runs(dataset=folder, **options):
        return bench.run(dataset=dataset, method="nearest", store=store, **options)["run_ids"][0]

    first = runs(seeds=1).to_list()
    assert runs(seeds=2).to_list()[:1] == first
    assert runs(shutil.copytree(folder, tmp_path / "moved"), seeds=1).to_list() == first
    tone(np.random.default_rng(5), 0, 2048).tofile(folder / "radio0" / "00.cf32")
    assert runs(seeds=1).to_list() != first


@pytest.mark.parametrize(
    ("edited", "retrained"),
    [
        ("methods.proposal", {"proposal"}),
        ("methods.supervised", {"supervised", "augmented"}),
        ("methods.registry", set()),
        ("backbones.ssrcnn", set()),
        ("reports.accuracy", set()),
        ("methods.augmentations.waveform", None),
        ("methods.training.pace", None),
        ("backbones.layers", None),
        ("datasets.simulators.amplifiers", None),
        ("datasets.split", None),
        ("bench.trials.scoring", None),
    ],
)
def test_an_edit_retrains_the_methods_that_run_the_file(edited, retrained, monkeypatch):
    def keys():
        entries = planned(method="supervised,augmented,proposal,fixmatch")
        return {entry.cell.method.name: entry.cell.key for entry in entries}

    before, path, module = keys(), code._path, f"rffbench.{edited}"
    Path("edited.py").write_bytes(path(module).read_bytes() + b"EDITED = True\n")
    monkeypatch.setattr(
        code, "_path", lambda name: Path("edited.py") if name == module else path(name)
    )
    changed = {name for name, key in keys().items() if key != before[name]}
    assert changed == (set(before) if retrained is None else retrained)


def test_an_edit_during_a_run_is_never_filed_under_the_old_key(folder, monkeypatch):
    (trial,) = planned(method="nearest", dataset=str(folder))[0].trials
    (folder / "radio0" / "00.cf32").unlink()
    assert "changed after this run began" in run_trial(trial).cause
    (trial,) = planned(method="nearest", dataset=str(folder))[0].trials
    monkeypatch.setattr(code, "_RUNNER", "rffbench.bench.api.training")
    assert "code was edited" in run_trial(trial).cause


def test_a_moved_store_resumes_and_leaves_its_old_place_alone(folder, store, tmp_path):
    first = bench.run(dataset=folder, method="nearest", seeds=1, store=store)["run_ids"][0][0]
    moved = store.rename(tmp_path / "50% of a?b#c é")
    cells = bench.run(dataset=folder, method="nearest", seeds=2, store=moved)
    assert cells["run_ids"][0][0] == first
    assert {path.name for path in tmp_path.iterdir()} == {"captures", moved.name}
    client, _ = connect(Folder(moved))
    assert all(client.list_artifacts(run_id) for run_id in cells["run_ids"][0])


def test_a_run_that_a_kill_left_open_is_closed_and_trained_again(folder, store):
    options = {"dataset": folder, "method": "nearest", "seeds": 1, "store": store}
    orphan = bench.run(**options)["run_ids"][0][0]
    client, _ = connect(Folder(store))
    client.update_run(orphan, status="RUNNING")
    assert bench.run(**options)["run_ids"][0][0] != orphan
    assert client.get_run(orphan).info.status == "KILLED"


def test_a_method_that_objects_is_shown_with_its_reason(store):
    cells = bench.run(method="picky", store=store)
    assert cells.select("seeds", "accuracy", "failed").row(0) == (0, None, 0)
    assert "picky was skipped: it needs a sample rate." in written(cells)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("optuna.journal", "x\ny\n", "is damaged"),
        ("store.json", '{"format": 99}', "has format 99"),
        ("mlflow.db", "x" * 999, "cannot be opened"),
    ],
)
def test_a_store_that_cannot_be_read_is_left_as_it_is(store, file, content, message):
    (store / file).write_text(content)
    with pytest.raises(bench.InputError, match=message):
        bench.run(method="nearest", store=store)
    assert (store / file).read_text() == content


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("MLFLOW_TRACKING_URI", "http://me:s3cret@{}", "does not answer: Connection refused"),
        ("MLFLOW_TRACKING_URI", "http://me:s3cret/s3cret@{}", "special characters"),
        ("MLFLOW_TRACKING_URI", "postgresql://me:s3cret@{}/db", "should be an MLflow server"),
        ("BENCH_OPTUNA_STORAGE", "postgresql://me:s3cret@{}/db", "cannot be opened: connection"),
        ("BENCH_OPTUNA_STORAGE", "postgresql://{}/db?password=s3cret", "cannot be opened"),
        ("BENCH_OPTUNA_STORAGE", "postgresql://{}/db?password=a@s3cret", "special characters"),
        ("BENCH_OPTUNA_STORAGE", "host={} password=s3cret", "should be postgresql://"),
        ("BENCH_OPTUNA_STORAGE", "me:s3cret@{}", "should be postgresql://"),
    ],
)
def test_a_server_that_cannot_be_used_is_named_without_its_password(
    setting, value, message, store, monkeypatch, capfd
):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = "{}:{}".format(*closed.getsockname())
        monkeypatch.setenv(setting, value.format(place))
        with pytest.raises(bench.InputError, match=f"^{setting} .*{place}.*{message}") as refusal:
            bench.run(method="nearest", store=store)
    assert "s3cret" not in str(refusal.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("uri", ["sqlite:///other.db", "file:///runs", "./mlruns", ""])
def test_a_tracking_uri_that_names_no_server_leaves_the_store_in_its_folder(uri, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    assert Folder.locate("store").server is None


def test_of_two_attempts_at_a_trial_a_crash_never_hides_the_finished_one(store):
    def attempt(outcome):
        tags = {"kind": "trial", "cell": "key", "outcome": outcome}
        return Record(Folder(store), outcome, "FINISHED", 0, tags, {"seed": "0"})

    attempts = [attempt(outcome) for outcome in ("crashed", "finished", "crashed")]
    assert latest_trials(attempts)["key"][0] is attempts[1]
