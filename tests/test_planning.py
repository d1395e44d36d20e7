import re

import pytest
import torch
from helpers import planned, write_folder

import rffbench.methods
from rffbench import bench
from rffbench.bench.planning.machine import choose_machine
from rffbench.methods.registry import METHODS, ON_REQUEST


def test_the_bare_run_is_the_demonstration():
    entries = planned(budget=None, seeds=None)
    assert {entry.name.partition(" ")[2] for entry in entries} == {
        "10 + 100, resnet1d-slim, pa-awgn, quick"
    }
    assert [entry.cell.method.name for entry in entries] == [*list(METHODS)[:6], "auto"]
    assert {(entry.cell.budget, entry.seeds) for entry in entries} == {(30_000, range(3))}


def test_lists_span_the_cells():
    entries = planned(method=["proposal, fixmatch", "proposal"], labels="1,all", unlabeled=[0])
    cells = [(entry.cell.method.name, entry.cell.labels) for entry in entries]
    assert cells == [("proposal", 1), ("proposal", None), ("fixmatch", 1), ("fixmatch", None)]


def test_the_paper_budget_brings_the_papers_schedule_unless_overridden():
    given = {"train.lr": "0.5", "fixmatch.lr": 0.25}
    for settings, rates in [({}, [1e-3, 3e-4, 3e-4]), (given, [0.5, 0.5, 0.25])]:
        entries = planned(method="augmented,proposal,fixmatch", budget="paper", set=settings)
        assert [entry.cell.method.settings["lr"] for entry in entries] == rates
        assert {entry.cell.method.settings["schedule"] for entry in entries} == {"constant"}
        assert {entry.cell.backbone.name for entry in entries} == {"resnet1d"}


def test_a_setting_changes_only_the_cells_that_have_it():
    base = planned(method="proposal,fixmatch")
    changed = planned(method="proposal,fixmatch", set={"proposal.tau": "0.75", "ssrcnn.delay": 0})
    assert [a.cell.key == b.cell.key for a, b in zip(base, changed, strict=True)] == [False, True]


@pytest.mark.parametrize(("counts", "labels"), [((2, 9), 1), ((10, 15), 3), ((40, 50), 10)])
def test_without_labels_the_data_choose(tmp_path, counts, labels):
    cell = planned(dataset=str(write_folder(tmp_path / "d", counts, length=1024)))[0].cell
    assert (cell.labels, cell.unlabeled) == (labels, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "propsal"}, "unknown method 'propsal': did you mean proposal?"),
        ({"backbone": "resnet-1d"}, "did you mean resnet1d"),
        ({"dataset": "pa_awgn"}, "did you mean pa-awgn?"),
        ({"dataset": "no/such"}, "no such file or folder"),
        ({"budget": "quik"}, "did you mean quick?"),
        ({"budget": "-5"}, "--budget -5"),
        ({"budget": "1000,2000"}, "one number of windows"),
        ({"dataset": "~nobody-at-all/x"}, "no such file or folder"),
        ({"dataset": "captures", "settings": "dataset.path=x"}, "is a path already"),
        ({"dataset": "ofdm-records"}, "give it with --set dataset.path="),
        ({"method": "supervised", "settings": "proposal.tau=7"}, "proposal.tau=7"),
        ({"settings": "backbone.depth=34"}, "backbone.depth has no effect on this run"),
        ({"backbone": "resnet18", "settings": "backbone.depth=50"}, "backbone.depth=50"),
        ({"backbone": "resnet18", "settings": "backbone.imagenet=1"}, "needs backbone.width=64"),
        ({"where": "day"}, "--where day: should be COLUMN=VALUE"),
        ({"device": "gpu"}, "--device gpu: should be cpu, cuda"),
        ({"workers": 0}, "--workers 0"),
        ({"seeds": 0}, "--seeds 0"),
        ({"labels": "ten"}, "--labels ten"),
        ({"labels": 0}, "--labels 0"),
        ({"score": "train"}, "--score train"),
        ({"settings": "proposal.kapa=1"}, "did you mean proposal.kappa"),
        ({"settings": "tau=1"}, "did you mean proposal.tau?"),
        ({"settings": "dataset.snr=1"}, "did you mean dataset.snr_db"),
        ({"settings": "proposal.tau"}, "KEY=VALUE"),
        ({"settings": "proposal.tau=2"}, "proposal.tau=2: should be less than or equal to 1"),
        ({"settings": "proposal.tau=0,7"}, "proposal.tau=0,7: should be a valid number"),
        ({"settings": "fixmatch.batch_size=0"}, "greater than or equal to 2"),
        ({"settings": "train.lr=nan"}, "train.lr=nan"),
        ({"settings": "dataset.modulation=ook"}, "'bpsk', 'qpsk', '8psk' or '16qam'"),
        (
            {"dataset": "captures", "labels": 7},
            "'radio0' has 6 on its training side, so --labels 6",
        ),
        ({"dataset": "captures", "unlabeled": 4}, "'radio0' has 3 left after its labels"),
    ],
)
def test_bad_options_are_refused_before_a_store_is_made(options, message, folder, tmp_path):
    with pytest.raises(bench.InputError, match=re.escape(message)):
        bench.run(**options)
    assert {path.name for path in tmp_path.glob("bench-runs/*")} <= {"cache"}


def test_validation_cannot_be_scored_where_a_device_has_none(tmp_path):
    with pytest.raises(bench.InputError, match="'radio1' has too few captures for a validation"):
        planned(dataset=str(write_folder(tmp_path / "d", (9, 4))), score="validation")


@pytest.mark.parametrize(("flag", "precision"), [("avx2", "float32"), ("amx_bf16", "bfloat16")])
def test_a_cpu_gets_a_worker_a_core_and_bfloat16_only_if_native(flag, precision, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {flag: True})
    monkeypatch.setattr("loky.cpu_count", lambda: 6)
    machine = choose_machine("cpu", None, {})
    assert (machine.precision, machine.threads) == (precision, 1)
    assert machine.workers == ["cpu"] * 6


@pytest.mark.parametrize(("capability", "precision"), [((7, 5), "float32"), ((9, 0), "bfloat16")])
def test_gpus_are_the_default_where_there_are_any(capability, precision, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    machine = choose_machine(None, None, {})
    assert (machine.kind, machine.workers) == ("cuda", ["cuda:0", "cuda:1"] * 4)
    assert (machine.precision, machine.processes) == (precision, 2)


@pytest.mark.parametrize(("limit", "workers"), [("max", 3), ("2500000000", 2), ("1000", 1)])
def test_a_containers_memory_limits_the_workers(limit, workers, monkeypatch, tmp_path):
    (tmp_path / "memory.max").write_text(f"{limit}\n")
    monkeypatch.setattr("rffbench.bench.planning.machine._CONTAINER_LIMITS", ["memory.max"])
    monkeypatch.setattr("loky.cpu_count", lambda: 3)
    assert len(choose_machine("cpu", None, {}).workers) == workers


def test_words_that_the_tables_use_are_understood():
    entries = planned(method="all", unlabeled="rest", set={"dataset.modulation": "8PSK"})
    assert [entry.cell.method.name for entry in entries] == [
        m for m in METHODS if m not in ON_REQUEST
    ]
    assert (entries[0].cell.unlabeled, entries[0].cell.settings["dataset.modulation"]) == (
        None,
        "8psk",
    )


def test_a_default_or_a_helper_edited_while_python_runs_is_seen(tmp_path, monkeypatch):
    source = """
from dataclasses import dataclass
from probes import Nearest
from . import edited_helper
@dataclass(frozen=True, kw_only=True)
class Edited(Nearest):
    knob: int = {}
"""
    (tmp_path / "edited.py").write_text(source.format(1))
    (tmp_path / "edited_helper.py").touch()
    monkeypatch.setattr("rffbench.methods.__path__", [str(tmp_path), *rffbench.methods.__path__])
    monkeypatch.setitem(METHODS, "edited", "rffbench.methods.edited:Edited")
    assert planned(method="edited")[0].cell.settings["edited.knob"] == 1
    (tmp_path / "edited.py").write_text(source.format(22))
    cell = planned(method="edited")[0].cell
    assert cell.settings["edited.knob"] == 22
    (tmp_path / "edited_helper.py").write_text("K = 1")
    assert planned(method="edited")[0].cell.key != cell.key
