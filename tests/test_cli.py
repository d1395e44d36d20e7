"""The installed command, as users run it."""

import json
import os
import signal
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import numpy as np
import pytest
from helpers import BENCH, command, write_folder
from servers import eventually

TINY = ["--method", "proposal", "--budget", 200, "--seeds", 2, "--set", "dataset.length=64"]
WITH_PROBE = f"""
import sys
sys.path.insert(0, {str(Path(__file__).parent)!r})
from rffbench.methods.registry import METHODS
METHODS["faulty"] = "probes:Faulty"
from rffbench.bench.cli import main
main()
"""


def python(source, *arguments):
    Path("script.py").write_text(source)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "script.py", *map(str, arguments)], **pipes)


def test_results_go_to_stdout_and_a_second_run_repeats_them(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCH_STORE", "kept")
    first, second = (command("run", *TINY, "--format", "json") for _ in range(2))
    assert (first.returncode, second.stdout) == (0, first.stdout)
    assert "Training 2" in first.stderr
    assert second.stderr == f"2 of 2 trials are in {tmp_path / 'kept'}.\n"
    assert [path.name for path in tmp_path.iterdir()] == ["kept"]
    (cell,) = json.loads(first.stdout)
    expected = {"dataset": "pa-awgn", "method": "proposal", "backbone": "resnet1d-slim"}
    expected |= {"labels": 10, "unlabeled": 100, "budget": "200", "failed": 0}
    assert cell.items() >= (expected | {"seeds": 2, "seed_ids": [0, 1]}).items()
    assert 196 < cell["windows"] <= 200  # too few are left for a last step of two and two
    assert cell["accuracy"] == pytest.approx(np.mean(cell["per_seed"]))
    assert cell["settings"]["dataset.length"] == 64
    assert {"std", "ci95", "capture_accuracy", "seconds"} <= cell.keys()


def test_the_api_works_in_a_script_with_no_main_guard(store):
    source = f"""
import rffbench.bench
print("once")
frame = rffbench.bench.run(method="supervised", budget=100, seeds=2, store={str(store)!r})
print(type(frame).__module__.split(".")[0], frame["seeds"][0])
"""
    assert python(source).communicate()[0] == "once\npolars 2\n"


def test_a_crash_exits_with_1_and_stdout_stays_clean(folder, store):
    Path("fault").write_text("raise")
    options = ["--method", "faulty", "--dataset", folder, "--store", store, "--format", "json"]
    process = python(WITH_PROBE, "run", *options)
    assert json.loads(process.communicate()[0])[0]["failed"] == 1
    assert process.returncode == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_no_worker_and_resumes(folder, store, stop):
    Path("fault").write_text("hang")
    options = ["--method", "faulty", "--dataset", folder, "--store", store, "--workers", 1]
    process = python(WITH_PROBE, "run", *options)
    assert any("seed 0: 100.0%" in line for line in process.stderr)
    eventually(Path("worker").exists)
    process.send_signal(stop)
    _, errors = process.communicate(timeout=5)  # a live worker would hold the pipes open
    assert ("run the same command to go on" in errors) == (stop != signal.SIGKILL)
    assert "Traceback" not in errors
    Path("fault").unlink()
    table, errors = python(WITH_PROBE, "run", *options).communicate()
    assert "1 of 3 trials are in" in errors
    assert "100.0 ± 0.0 (3)" in table


def empty_folder():
    Path("data").mkdir()


def truncated_file():
    os.truncate(write_folder(Path("data")) / "radio1" / "03.cf32", 1001)


def nan_samples():
    np.full(2048, np.nan, np.complex64).tofile(write_folder(Path("data")) / "radio1" / "03.cf32")


def single_device():
    write_folder(Path("data"), counts=[5])


@pytest.mark.parametrize(
    ("prepare", "options", "message"),
    [
        (empty_folder, ["--dataset", "data"], "data: holds no captures"),
        (truncated_file, ["--dataset", "data"], "radio1/03.cf32: truncated"),
        (nan_samples, ["--dataset", "data"], "radio1/03.cf32: holds NaN"),
        (single_device, ["--dataset", "data"], "holds only one device, 'radio0'"),
        (Path("file").touch, ["--store", "file/store"], "file/store: cannot be written"),
        (tuple, ["--device", "cuda"], "--device cuda: no GPU"),
    ],
)
def test_bad_input_gets_one_message_and_exits_with_2(prepare, options, message, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    prepare()
    done = command("run", *options)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert message in done.stderr


def test_list_names_every_setting_with_its_default_in_any_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    lines = [line.split() for line in command("list").stdout.splitlines()]
    defaults = {words[0]: words[1] for words in lines if len(words) > 1}
    expected = {"proposal.tau": "0.7", "dataset.rolloff": "0.35", "augmented.augment": "composite"}
    assert defaults.items() >= (expected | {"train.optimizer": "adam"}).items()


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("rffbench.bench.cli", {"torch", "numpy", "mlflow", "polars"}),
        ("rffbench.bench.api.reading", {"mlflow", "optuna", "torch", "matplotlib"}),
        ("rffbench.bench.api.training", {"mlflow", "optuna", "distributed"}),
        ("rffbench.bench.workers.process", {"mlflow", "optuna", "polars", "typer", "pydantic"}),
    ],
)
def test_imports_stay_light(module, heavy):
    imported = set(python(f"import sys, {module}; print(*sys.modules)").communicate()[0].split())
    assert module in imported
    assert not heavy & imported


def test_ui_serves_the_store_and_frees_its_port(store):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
        assert f"--port {port}" in command("ui", "--store", store, "--port", port).stderr

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([BENCH, "ui", "--store", store, "--port", str(port)]) as server:
        try:
            eventually(listening)
            path = "api/2.0/mlflow/experiments/get-by-name?experiment_name=rffbench"
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            answer = json.load(direct.open(f"http://127.0.0.1:{port}/{path}"))
            assert answer["experiment"]["artifact_location"] == (store / "artifacts").as_uri()
        finally:
            server.terminate()
    eventually(lambda: not listening())


def test_a_stop_that_a_library_swallows_still_ends_the_command():
    process = python("""
import time
from contextlib import suppress
from rffbench.bench.cli import stopping
stopping._GRACE_SECONDS = 0.1
with stopping.resumable():
    with suppress(BaseException):
        print(flush=True)
        while True:
            time.sleep(0.01)
    time.sleep(60)
""")
    process.stdout.readline()
    process.terminate()
    assert process.communicate(timeout=5)[1].startswith("Stopped.")
    assert process.returncode == 130


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_gets_one_message():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([BENCH, "--help"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr == "error: the output: cannot be written: No space left on device\n"
