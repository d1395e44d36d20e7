"""What needs no running cluster. See `test_servers.py` for the rest."""

import socket
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import essence, planned

from rffbench import bench
from rffbench.bench.trials.run import run_trial
from rffbench.bench.workers import cargo
from rffbench.bench.workers.cargo import Cargo, Parcel, Refusal

pytestmark = pytest.mark.usefixtures("with_probes")


def test_a_parcel_stands_in_for_files_that_are_gone(folder, monkeypatch):
    monkeypatch.setattr(cargo, "_CHUNK_BYTES", 100_000)
    (trial,) = planned(method="blurred", dataset=str(folder), where="device=radio0,radio2")[
        0
    ].trials
    expected, parcel = run_trial(trial), Parcel(trial.cell)
    chunks = list(parcel.chunks())
    assert len(chunks) > 2
    Path(parcel.name).write_bytes(b"".join(chunks))
    gone = replace(trial.cell.dataset, settings=trial.cell.dataset.settings | {"path": "gone"})
    trial = replace(trial, cell=replace(trial.cell, dataset=gone))
    result = Cargo.of(trial.cell, parcel).run(run_trial, Path.cwd(), "", trial, "cpu", print)
    assert essence(result) == essence(expected)


def test_other_code_is_refused_before_it_trains():
    (trial,) = planned(method="oracle")[0].trials
    packed = Cargo.of(trial.cell, None)
    packed.sources["rffbench.datasets.split"] = "other"
    trial = replace(trial, cell=replace(trial.cell, code="other"))
    result = packed.run(run_trial, Path(), "", trial, "cpu", print)
    assert isinstance(result, Refusal)
    assert "other code than this run began with, in rffbench.datasets.split;" in result.error


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(bench.InputError, match=r'pip install "\.\[cluster\]"'):
        bench.run(cluster="127.0.0.1:1")


@pytest.mark.parametrize("accepts", [False, True])
def test_a_scheduler_that_does_not_answer_is_named(accepts, monkeypatch, capfd):
    monkeypatch.setattr("rffbench.bench.workers.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if accepts:  # as a dashboard's port does
            port.listen()
        with pytest.raises(bench.InputError, match="no Dask scheduler answers"):
            bench.run(cluster="tcp://{}:{}".format(*port.getsockname()))
    assert capfd.readouterr() == ("", "")
