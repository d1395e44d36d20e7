"""Against a real Dask cluster, MLflow server and PostgreSQL."""

import os
import shutil
import signal
from importlib import import_module
from pathlib import Path

import optuna
import psutil
import pytest
from commands import PROBES, finish, left_running, start, table, trials_in
from helpers import SMALL, load_study, write_folder
from servers import (
    PASSWORD,
    alive,
    await_workers,
    dask_cluster,
    eventually,
    listening,
    mlflow_server,
    postgresql,
)

from rffbench import bench
from rffbench.bench.planning import machine
from rffbench.bench.store.database import connect
from rffbench.bench.store.folder import Folder
from rffbench.bench.store.records import read_all, read_curves
from rffbench.bench.store.runs import Runs, signature

pytestmark = pytest.mark.servers

IMPORTS_A_NEIGHBOUR = """
from dataclasses import dataclass
from kit.probes import Gated

@dataclass(frozen=True, kw_only=True)
class Mine(Gated):
    pass
"""


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    """A folder that the workers do not see."""
    return tmp_path_factory.mktemp("private")


@pytest.fixture(scope="module")
def services(tmp_path_factory, private, empty_store):
    home = tmp_path_factory.mktemp("servers")
    database = shutil.copy(empty_store / "mlflow.db", home)  # its schema takes seconds to make
    client, experiment = connect(Folder(home))
    client.rename_experiment(experiment, "another project")
    with (
        dask_cluster(home, hidden=private) as (address, _),
        mlflow_server(home, database) as (port, _),
    ):
        eventually(lambda: listening(port))
        await_workers(address)
        yield address, f"http://me:{PASSWORD}@127.0.0.1:{port}"


@pytest.fixture
def cluster(services):
    await_workers(services[0])
    return services[0]


@pytest.fixture
def server(services, monkeypatch):
    """Call it, and from then on the runs go to the server."""
    return lambda: monkeypatch.setenv("MLFLOW_TRACKING_URI", services[1])


@pytest.fixture(scope="module")
def database():
    with postgresql() as uri:
        yield uri


@pytest.fixture
def gate(tmp_path):
    (tmp_path / "gate").mkdir()
    return tmp_path / "gate"


def held_at(gate, count):
    """The ids of the processes of so many trials."""
    eventually(lambda: len(list(gate.glob("*.pid"))) >= count)
    return [int(path.stem) for path in gate.glob("*.pid")]


def of_method(trials, folder, method):
    cells = {run.tags["cell"] for run in read_all(folder) if run.params.get("method") == method}
    return [trial for trial in trials if trial[0] in cells]


def test_a_sweep_on_all_three_equals_a_local_one_though_a_worker_is_killed(
    cluster, server, database, private, gate, store, monkeypatch
):
    (private / "kit").mkdir()
    (private / "kit" / "__init__.py").touch()
    shutil.copy(PROBES, private / "kit")
    (private / "mine.py").write_text(IMPORTS_A_NEIGHBOUR)
    sweep = ["sweep", "--dataset", write_folder(private / "captures"), "--seeds", 2]
    sweep += ["--method", f"{private}/mine.py:Mine", "--set", f"Mine.gate={gate}"]
    sweep += ["--trials", 6, "--tuning-seeds", 2]
    expected, _ = finish(start(*sweep, "--store", store))
    reported = table(bench.report(store=store))
    shutil.rmtree(gate)
    gate.mkdir()

    server()
    monkeypatch.setenv("BENCH_OPTUNA_STORAGE", database)
    (gate / "shut").touch()
    process = start(*sweep, "--cluster", cluster, "--store", private / "store")
    victim, _ = held_at(gate, 2)
    psutil.Process(victim).parent().kill()  # the Dask worker
    eventually(lambda: not alive(victim), 5)
    held_at(gate, 3)  # its successor has a trial too
    (gate / "shut").unlink()
    cells, messages = finish(process)

    assert cells == expected
    assert messages.count("MB of windows to") == 3  # once to each, and to the successor
    assert PASSWORD not in messages
    team = Folder.locate(private / "store")
    assert of_method(trials_in(team), team, "Mine") == trials_in(Folder(store))
    assert not left_running(team)
    assert not {team.database, team.journal} & set(team.root.iterdir())
    assert table(bench.report(method="Mine", store="elsewhere")) == reported
    studies = (
        optuna.load_study(study_name=cells[0]["study"], storage=database),
        load_study(store, cells[0]["study"]),
    )
    theirs, ours = ([(t.params, t.value, t.state) for t in study.trials] for study in studies)
    assert theirs == ours


def test_a_network_trains_on_a_cluster_to_the_bits_that_it_does_here(cluster, server, capsys):
    server()
    options = {"method": "proposal", "budget": 600, "seeds": 1, "settings": SMALL}
    with pytest.MonkeyPatch.context() as patch:  # the workers' hardware counts, not ours
        native = machine.has_native_bfloat16("cpu")
        patch.setattr(machine, "has_native_bfloat16", lambda _device: not native)
        ((run,),) = bench.run(cluster=cluster, device="cpu", **options)["run_ids"]
    assert read_curves(Folder.locate(None), [run])
    verdict = bench.verify(run[:8])
    assert (verdict.identical, any(verdict.differences.values())) == (True, False)
    assert (
        bench.run(device="cpu", **options)["run_ids"][0][0] == run
    )  # it is filed under the same key
    assert bench.ui() == 0
    output, messages = capsys.readouterr()
    assert (output, PASSWORD in messages) == ("", False)
    assert "Open http://127.0.0.1:" in messages


def test_sigterm_ends_the_trials_on_the_workers_too(cluster, gate, store):
    (gate / "shut").touch()
    options = ["--method", f"{PROBES}:Gated", "--set", f"Gated.gate={gate}", "--store", store]
    process = start("run", "--cluster", cluster, *options)
    trials = held_at(gate, 2)
    process.terminate()
    _, messages = process.communicate(timeout=5)
    assert messages.endswith("run the same command to go on.\n")
    eventually(lambda: not any(map(alive, trials)), 3)


def test_two_people_on_one_server_get_one_table(server, database, folder, monkeypatch):
    server()
    monkeypatch.setenv("BENCH_OPTUNA_STORAGE", database)
    client, experiment = connect(Folder.locate("ann"))
    orphans = {
        name: client.create_run(
            experiment, tags={"kind": "model", **signature(Folder.locate(name))}
        )
        for name in ("ann", "cat")
    }
    sweep = ["sweep", "--dataset", folder, "--method", f"{PROBES}:Blurred", "--seeds", 2]
    sweep += ["--trials", 4, "--tuning-seeds", 1]
    both = [start(*sweep, "--store", name) for name in ("ann", "bob")]
    (ann, _), (bob, _) = map(finish, both)
    assert ann == bob
    (cell,) = bench.report(method="Blurred", trials=4).to_dicts()
    assert cell["per_seed"] == ann[0]["per_seed"]
    assert len(optuna.load_study(study_name=cell["study"], storage=database).trials) == 4
    states = {name: client.get_run(run.info.run_id).info.status for name, run in orphans.items()}
    assert states == {"ann": "KILLED", "cat": "RUNNING"}
    Runs(Folder.locate("cat"), print)  # for the tests that follow


def test_a_wrong_password_is_named_but_not_shown(database, store, monkeypatch):
    monkeypatch.setenv("BENCH_OPTUNA_STORAGE", database.replace(PASSWORD, "wr0ng"))
    with pytest.raises(bench.InputError, match="password authentication failed") as refusal:
        bench.run(method="supervised", store=store)
    assert "wr0ng" not in str(refusal.value)


def test_a_server_that_keeps_its_files_to_itself_is_refused(server, monkeypatch):
    server()
    client, _ = connect(Folder.locate(None))
    client.create_experiment("elsewhere", artifact_location="/on/another/machine")
    monkeypatch.setattr("rffbench.bench.store.server.EXPERIMENT", "elsewhere")
    with pytest.raises(bench.InputError, match=r"/on/another/machine.*--artifacts-destination"):
        bench.run(method="oracle")


def test_a_trial_that_lacks_memory_beside_others_is_tried_alone(cluster, gate, store):
    (gate / "cramped").touch()
    options = {"method": f"{PROBES}:Gated", "settings": {"Gated.gate": str(gate)}}
    (cell,) = bench.run(cluster=cluster, store=store, **options).to_dicts()
    assert not (gate / "cramped").exists()
    assert (cell["seeds"], cell["failed"]) == (3, 0)


@pytest.mark.endurance
def test_fit_logs_its_model_to_the_server(server, folder):
    server()
    bench.fit(folder, "model", method="features")
    client, experiment = connect(Folder.locate(None))
    (run,) = client.search_runs([experiment], "tags.kind = 'model' and params.method = 'features'")
    assert client.list_artifacts(run.info.run_id, "model")


@pytest.mark.endurance
def test_a_killed_client_leaves_no_trial_on_the_workers(cluster, gate, store):
    (gate / "shut").touch()
    options = ["--method", f"{PROBES}:Gated", "--set", f"Gated.gate={gate}", "--store", store]
    with start("run", "--cluster", cluster, *options) as process:
        trials = held_at(gate, 2)
        process.kill()
    eventually(lambda: not any(map(alive, trials)), 10)


@pytest.mark.endurance
def test_a_trial_whose_process_is_killed_runs_again(cluster, gate, store):
    (gate / "shut").touch()
    options = ["--method", f"{PROBES}:Gated", "--set", f"Gated.gate={gate}", "--store", store]
    process = start("run", "--cluster", cluster, *options)
    os.kill(held_at(gate, 2)[0], signal.SIGKILL)
    (gate / "shut").unlink()
    ((cell,), _) = finish(process)
    assert (cell["seeds"], cell["failed"]) == (3, 0)


@pytest.mark.endurance
def test_a_trial_that_kills_each_worker_crashes_and_takes_no_other_along(gate, store, tmp_path):
    (gate / "deadly").touch()
    limit = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}
    with dask_cluster(tmp_path, workers=1, **limit) as (address, _):
        await_workers(address, 1)
        options = {"method": f"{PROBES}:Gated", "settings": {"Gated.gate": str(gate)}}
        (cell,) = bench.run(cluster=address, store=store, **options).to_dicts()
    assert (cell["seed_ids"], cell["crashed"]) == ([0, 2], 1)


@pytest.mark.endurance
def test_a_worker_with_other_code_is_refused(store, tmp_path):
    for name in ("backbones", "bench", "datasets", "methods", "reports", "sweeps"):
        source = Path(import_module(f"rffbench.{name}").__file__).parent
        shutil.copytree(source, tmp_path / "rffbench" / name)
    (tmp_path / "rffbench" / "__init__.py").touch()
    with (tmp_path / "rffbench" / "datasets" / "split.py").open("a") as file:
        file.write("EDITED = True\n")
    with dask_cluster(tmp_path, workers=1, PYTHONPATH=str(tmp_path)) as (address, _):
        await_workers(address, 1)
        with pytest.raises(bench.InputError, match=r"worker tcp.* other code .*datasets\.split"):
            bench.run(method="oracle", cluster=address, store=store)
    assert not trials_in(Folder(store))


@pytest.mark.endurance
@pytest.mark.parametrize("lost", ["--cluster", "MLFLOW_TRACKING_URI"])
def test_a_server_that_is_lost_midway_gives_one_message(lost, gate, store, tmp_path, monkeypatch):
    (gate / "shut").touch()
    options = ["--method", f"{PROBES}:Gated", "--set", f"Gated.gate={gate}", "--store", store]
    with (
        dask_cluster(tmp_path, workers=1) as (address, scheduler),
        mlflow_server(tmp_path, "server.db") as (port, mlflow),
    ):
        eventually(lambda: listening(port))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:{PASSWORD}@127.0.0.1:{port}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
        process = start("run", "--cluster", address, *options)
        held_at(gate, 1)
        os.killpg((scheduler if lost == "--cluster" else mlflow).pid, signal.SIGKILL)
        (gate / "shut").unlink()
        _, messages = process.communicate(timeout=60)
    assert process.returncode == 2
    _, _, last = (line for line in messages.splitlines() if "Waiting for a worker" not in line)
    assert last.startswith(f"error: {lost} ")
    assert PASSWORD not in messages
