"""Kills, full disks, rivals and upgrades."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from commands import PROBES, finish, left_running, start, table, trials_in
from helpers import SMALL, load_study
from optuna.storages.journal import JournalFileBackend
from servers import can_mount

from rffbench import bench
from rffbench.bench.reporting.shelf import read_shelf
from rffbench.bench.store import database
from rffbench.bench.store.database import follow_move, is_outdated
from rffbench.bench.store.folder import Folder, sqlite_uri
from rffbench.bench.store.runs import Runs
from rffbench.datasets.readers import cache

BLURRED = f"{PROBES}:Blurred"
OF_MLFLOW_3_1 = "bda7b8c39065"  # its schema's revision
WRITES = [
    (cache, "_save"),
    (Folder, "check_writable"),
    (database.MlflowClient, "__init__"),
    (database.MlflowClient, "create_run"),
    (database.MlflowClient, "set_terminated"),
    (database.MlflowClient, "log_batch"),
    (database.MlflowClient, "log_dict"),
    (database.MlflowClient, "log_text"),
    (JournalFileBackend, "append_logs"),
    (Runs, "record_sweep"),
]


def test_a_second_command_says_that_it_waits_and_a_report_does_not(folder, store):
    options = ["--dataset", folder, "--store", store, "--seeds", 1]
    bench.run(dataset=folder, method=BLURRED, seeds=1, store=store)
    with Folder(store).writing(print):
        second = start("run", "--method", f"{PROBES}:Nearest", *options)
        assert second.stderr.readline() == f"Waiting for another command to finish with {store}.\n"
        assert len(finish(start("report", *options))[0]) == 1
        assert second.poll() is None
    assert finish(second)[0][0]["seeds"] == 1


def test_a_database_that_cannot_grow_gives_one_message_and_resumes(store):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    follow_move(Folder(store))  # so that the first write is a trial's
    process = start("run", "--method", BLURRED, "--seeds", 1, "--store", store, preexec_fn=limit)
    output, messages = process.communicate(timeout=120)
    assert (process.returncode, output) == (2, "")
    _, _, last = messages.splitlines()
    assert last.startswith(f"error: store {store}: cannot be written")
    assert bench.run(method=BLURRED, seeds=1, store=store)["seeds"][0] == 1


def with_schema(store, revision):
    """The same runs, in the tables that an older MLflow had."""
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config
    from mlflow.store.tracking.dbmodels.initial_models import Base
    from sqlalchemy import NullPool, create_engine

    newer = (store / "mlflow.db").rename("newer.db")
    uri, config = sqlite_uri(store / "mlflow.db"), _get_alembic_config("")
    with create_engine(uri, poolclass=NullPool).begin() as connection:
        Base.metadata.create_all(connection)
        config.attributes["connection"] = connection
        command.upgrade(config, revision)
    with closing(sqlite3.connect(store / "mlflow.db")) as tables, tables:
        tables.execute("ATTACH ? AS newer", [str(newer)])
        for name in ("experiments", "runs", "tags", "params", "metrics", "latest_metrics"):
            columns = ", ".join(row[1] for row in tables.execute(f"PRAGMA table_info({name})"))
            tables.execute(f"INSERT INTO {name} ({columns}) SELECT {columns} FROM newer.{name}")


def test_a_store_of_an_older_mlflow_is_upgraded_with_a_backup(store, capsys, monkeypatch):
    options = {"method": BLURRED, "settings": SMALL, "store": store}
    cells = bench.run(seeds=1, **options)
    with_schema(store, OF_MLFLOW_3_1)
    old = (store / "mlflow.db").read_bytes()
    assert bench.report(store=store)["run_ids"].equals(cells["run_ids"])

    with monkeypatch.context() as patch:
        patch.setattr("alembic.command.upgrade", lambda *_: 1 / 0)
        with pytest.raises(bench.InputError, match="cannot be upgraded"):
            bench.run(seeds=1, **options)
    assert (store / "mlflow.db").read_bytes() == old

    assert bench.run(seeds=1, **options)["run_ids"].equals(cells["run_ids"])
    assert not is_outdated(Folder(store))
    (backup,) = store.glob("mlflow-before-*.db")
    assert str(backup) in capsys.readouterr().err
    backup.replace(store / "mlflow.db")
    assert is_outdated(Folder(store))
    assert bench.report(store=store)["run_ids"].equals(cells["run_ids"])


def test_a_store_of_a_newer_mlflow_is_left_as_it_is(store):
    with closing(sqlite3.connect(store / "mlflow.db")) as tables, tables:
        tables.execute("UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(bench.InputError, match="written by a newer MLflow"):
        bench.run(method=BLURRED, store=store)


@pytest.mark.endurance
@pytest.mark.parametrize(
    "asked",
    [
        ["run", "--labels", "1,2,3", "--seeds", 40],
        ["sweep", "--trials", 40, "--tuning-seeds", 3, "--seeds", 10],
    ],
    ids=["run", "sweep"],
)
def test_twenty_kills_change_nothing(asked, folder):
    asked = [*asked, "--dataset", folder, "--method", BLURRED, "--workers", 2, "--store"]
    began, process = time.monotonic(), start(*asked, "unbroken")
    next(line for line in process.stderr if line.startswith("[1/"))
    start_up = time.monotonic() - began
    expected, _ = finish(process)

    print("seed of the moments:", seed := random.randrange(10**6))
    rng, broken = random.Random(seed), Folder(Path("broken").resolve())
    for kill in range(20):
        with start(*asked, "broken") as process:
            if kill % 4:  # or nearly all would fall into the imports
                next(line for line in process.stderr if line.startswith("["))
                time.sleep(rng.uniform(0, 0.4))
            else:
                time.sleep(rng.uniform(0, 0.8 * start_up))
            process.kill()
            process.communicate(timeout=30)  # a live worker would hold the pipes open
        assert process.returncode == -signal.SIGKILL
        print(f"kill {kill}: {len(trials_in(broken))} trials, {len(left_running(broken))} open")

    cells, _ = finish(start(*asked, "broken"))
    assert cells == expected
    assert trials_in(broken) == trials_in(Folder(Path("unbroken")))
    assert not left_running(broken)
    assert table(bench.report(store="broken")) == table(bench.report(store="unbroken"))
    for cell in cells:
        name = cell.get("study") or f"Blurred-{cell['cell']}"
        ours, theirs = (
            [(trial.params, trial.value, trial.state) for trial in load_study(each, name).trials]
            for each in ("broken", "unbroken")
        )
        assert ours == theirs


@pytest.mark.endurance
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_at_any_moment_is_quick_and_clean(stop, folder, store):
    """As from a terminal, the workers get the signal too."""
    asked = ["run", "--dataset", folder, "--method", BLURRED, "--seeds", 500, "--workers", 2]
    for seconds in range(1, 13):
        with start(*asked, "--store", store, process_group=0) as process:
            time.sleep(seconds)
            os.killpg(process.pid, stop)
            _, messages = process.communicate(timeout=5)
        assert "Traceback" not in messages, messages
        assert "run the same command to go on" in messages
    assert {outcome for _, _, outcome, _ in trials_in(Folder(store))} == {"finished"}


@pytest.mark.endurance
def test_a_disk_that_is_full_at_any_write_gives_one_message_and_resumes(folder, request, capfd):
    if not (disk := os.environ.get("SMALL_DISK")):
        if not can_mount():
            pytest.skip("needs `unshare` to mount a small disk")
        mounting = 'mount -t tmpfs -o size=16m none "$SMALL_DISK" && "$@"'
        again = [sys.executable, "-m", "pytest", "-m", "endurance", request.node.nodeid]
        (disk := Path("disk").resolve()).mkdir()
        options = {"cwd": request.config.rootpath, "env": os.environ | {"SMALL_DISK": str(disk)}}
        subprocess.run(
            ["unshare", "-rm", "sh", "-c", mounting, "sh", *again], check=True, **options
        )
        return

    options = {"dataset": folder, "method": BLURRED, "trials": 2, "tuning_seeds": 1, "quiet": True}
    store, ballast = Path(disk, "store"), Path(disk, "ballast")
    expected = table(bench.sweep(store="roomy", **options))
    for owner, write in WRITES:  # each attempt gets a little further
        real = getattr(owner, write)

        def on_a_full_disk(*arguments, real=real, **keywords):
            with ballast.open("ab") as file:
                file.write(bytes(shutil.disk_usage(disk).free))
            return real(*arguments, **keywords)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(owner, write, on_a_full_disk)
            with pytest.raises(bench.InputError, match=r"cannot be written: (No space|.* is full)"):
                bench.sweep(store=store, **options)
        if (store / "mlflow.db").exists():
            read_shelf(Folder(store))  # as a report does, while the disk is still full
        ballast.unlink()
    assert capfd.readouterr() == ("", "")
    assert table(bench.sweep(store=store, **options)) == expected
    assert trials_in(Folder(store)) == trials_in(Folder(Path("roomy")))
    assert not left_running(Folder(store))
