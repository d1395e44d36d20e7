import os
import shutil
from concurrent.futures import Future
from pathlib import Path
from unittest.mock import Mock

import probes
import pytest
import torch
from helpers import write_folder

from rffbench.bench.store.folder import Folder
from rffbench.methods.registry import METHODS

torch.set_num_threads(1)
os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # a worker takes seconds to start, so a test asks for more
for variable in ("BENCH_STORE", "MLFLOW_TRACKING_URI", "BENCH_OPTUNA_STORAGE"):
    os.environ.pop(variable, None)  # no test may write to a developer's store or team


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")


@pytest.fixture(autouse=True)
def _own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def folder(tmp_path):
    """Three devices with 10, 12 and 15 captures, told apart by their carrier offset."""
    return write_folder(tmp_path / "captures")


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    from rffbench.bench.store.runs import Runs

    folder = Folder(tmp_path_factory.mktemp("empty") / "store")
    with folder.writing(print):
        Runs(folder, print)
    return folder.root


@pytest.fixture
def store(empty_store, tmp_path):
    """A copy, as making a database takes seconds."""
    return shutil.copytree(empty_store, tmp_path / "store")


@pytest.fixture(scope="module")
def in_process():
    """For tests of what surrounds the trials: a worker takes seconds to start."""

    def submit(_work, job, trials, device):
        future = Future()
        future.set_result([job(trial, device, lambda _share: None) for trial in trials])
        return future

    def start(worker):
        worker._pipe, worker._executor = Mock(poll=bool), Mock(submit=submit)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rffbench.bench.workers.worker.Worker._start", start)
        yield


@pytest.fixture
def with_probes(monkeypatch):
    for name, probe in probes.PROBES.items():
        monkeypatch.setitem(METHODS, name, f"probes:{probe.__name__}")
    probes.SEEN.clear()


@pytest.fixture
def real_data():
    if "BENCH_REAL_DATA" not in os.environ:
        pytest.skip("BENCH_REAL_DATA does not name the real captures")
    return Path(os.environ["BENCH_REAL_DATA"])
