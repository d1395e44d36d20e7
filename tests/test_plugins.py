import re
import shlex
from contextlib import closing
from pathlib import Path

import pytest
from helpers import SMALL, command, load_study, planned, result_of

from rffbench import bench
from rffbench.bench.planning.machine import choose_machine
from rffbench.bench.workers.pool import Pool

MANUAL = (Path(__file__).parents[1] / "docs" / "plugins.md").read_text()

EVERYTHING = """
import copy
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from rffbench.datasets.dataset import Dataset
from rffbench.datasets.types import Signal
from rffbench.methods.network_method import NetworkMethod

@dataclass(frozen=True, kw_only=True)
class Levels:
    devices: int = 2

    def open(self):
        owners = np.arange(30 * self.devices) % self.devices
        return Dataset(
            devices=tuple(map(str, range(self.devices))),
            owners=owners,
            signal=Signal(shape=(32,)),
            windows=lambda wanted, seed: [np.full((1, 32), 1j ** owners[c], "c8") for c in wanted],
        )

class Flat(nn.Linear):
    def forward(self, windows):
        return super().forward(torch.view_as_real(windows).flatten(1))

@dataclass(frozen=True, kw_only=True)
class Dense:
    width: int = 4
    kinds = ("waveform",)

    def build(self, shape):
        return Flat(2 * shape[0], self.width), self.width

@dataclass(frozen=True, kw_only=True)
class Taught(NetworkMethod):
    uses_unlabeled = True

    def train(self, trainer):
        teacher = copy.deepcopy(trainer.network)
        head = nn.Linear(trainer.network.features, trainer.devices)
        memory = torch.zeros(len(trainer.unlabeled), trainer.devices)

        def losses(size):
            windows, indices = trainer.draw_unlabeled(size)
            memory[indices] = (memory[indices] + teacher.logits(windows).softmax(1)) / 2
            confidence, labels = memory[indices].max(1)
            trainer.assign(indices, labels, confidence > 0.5)
            (output,) = trainer.forward(windows)
            trainer.log.add(head=head.bias.sum())
            distilled = (head(output.features) - memory[indices]).square().mean()
            return trainer.supervised_losses(size) | {"unlabeled": distilled}

        def follow():
            teacher.load_state_dict(trainer.network.state_dict())

        trainer.run(losses, cost=2, extra=head.parameters(), after_epoch=follow)
"""

TUNED = """
from dataclasses import dataclass
from probes import Nearest
from {helper} import SCALE

@dataclass(frozen=True, kw_only=True)
class Tuned(Nearest):
    knob: int = {knob}
"""


def test_the_manuals_method_runs_as_written(store):
    Path("entropy.py").write_text(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1])
    _, *arguments = shlex.split(re.search(r"```sh\n(.*?)```", MANUAL, re.DOTALL)[1])
    done = command(*arguments, "--store", store, "--seeds", 1)
    assert done.returncode == 0, done.stderr
    assert re.search(r"\nMinimumEntropy +\d+\.\d \(1\)", done.stdout)
    assert "Set: MinimumEntropy.weight=0.3" in done.stdout

    method, options = "entropy.py:MinimumEntropy", {"seeds": 1, "store": store, "trials": 2}
    tuned = bench.sweep(method=method, budget=200, tuning_seeds=1, settings=SMALL, **options)
    assert "MinimumEntropy.weight" in load_study(store, tuned["study"][0]).trials[1].params
    Path("entropy.py").write_text("raise SystemExit")  # a report runs no plug-in
    assert bench.report(method=method, **options)["run_ids"].equals(tuned["run_ids"])


def test_a_dataset_a_backbone_and_a_method_with_a_teacher_a_head_and_state(store):
    Path("lab").mkdir()
    Path("lab/mine.py").write_text(EVERYTHING)
    Path("lab/mine.toml").write_text(
        'dataset = "mine.py:Levels"\nmethod = "mine.py:Taught"\nbackbone = "mine.py:Dense"'
    )
    settings = {"dataset.devices": 4, "backbone.width": 8, "Taught.lr": 0.02}
    result = result_of(experiment="lab/mine.toml", budget=3200, set=settings)
    assert len(result.confusion["test"]) == 4
    names = ("test_accuracy", "pseudo_label_accuracy", "windows", "engaged")
    assert [result.metrics[name] for name in names] == [100, 100, 3200, 1]
    assert result.curves["head"][0][1] != result.curves["head"][-1][1]

    options = {"budget": 200, "seeds": 1, "trials": 2, "store": store}
    tuned = bench.sweep("lab/mine.toml", tuning_seeds=1, **options)
    reported = bench.report("lab/mine.toml", **options)
    assert reported.select("dataset", "method", "backbone").rows() == [
        ("Levels", "Taught", "Dense")
    ]
    assert reported["run_ids"].equals(tuned["run_ids"])


def test_an_entry_point_is_listed_and_runs_only_when_named(tmp_path, monkeypatch):
    Path("acme").mkdir()
    Path("acme/__init__.py").write_text(TUNED.format(helper=".constants", knob=1))
    Path("acme/constants.py").write_text("SCALE = 1")
    Path("acme-1.dist-info").mkdir()
    Path("acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1")
    points = "[rffbench.methods]\ntuned = acme:Tuned\nproposal = acme:Tuned\nbroken = nowhere:X"
    Path("acme-1.dist-info/entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)

    listed = dict(bench.components().filter(kind="method").select("name", "summary").rows())
    assert "tuned" in listed
    assert "cannot be loaded" in listed["broken"]
    assert all(entry.cell.method.module.startswith("rffbench.") for entry in planned())
    assert result_of(method="tuned", set=SMALL | {"tuned.knob": 2}).outcome == "finished"
    key = planned(method="tuned")[0].cell.key
    Path("acme/constants.py").write_text("SCALE = 2")
    assert planned(method="tuned")[0].cell.key != key


def test_editing_the_file_or_its_helper_changes_the_key():
    def cell(knob, scale):
        Path("tuned.py").write_text(TUNED.format(helper="beside_it", knob=knob))
        Path("beside_it.py").write_text(f"SCALE = {scale}")
        return planned(method="tuned.py:Tuned")[0].cell

    cells = [cell(1, 1), cell(2, 1), cell(2, 2)]
    assert [cell.settings["Tuned.knob"] for cell in cells] == [1, 2, 2]
    assert len({cell.code for cell in cells}) == 3


def test_an_edit_during_a_run_is_never_filed_under_the_old_key_even_once_it_is_undone():
    Path("tuned.py").write_text(
        TUNED.format(helper="scale", knob=1)
        + "    def fit(self, data, context):\n"
        + "        assert SCALE == 1\n"
        + "        return super().fit(data, context)\n"
    )
    Path("scale.py").write_text("SCALE = 1")
    (entry,) = planned(method="tuned.py:Tuned", seeds=3, set=SMALL)
    Path("scale.py").write_text("SCALE = 22")
    with closing(Pool(choose_machine("cpu", 1, {}))) as pool:
        results = pool.run(entry.trials)
        assert "code was edited" in next(results)[1].cause
        Path("scale.py").write_text("SCALE = 1")
        assert list(results)[-1][1].outcome == "finished"


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("", "other.py:A", "other.py:A: cannot be loaded: .*No such file"),
        ("", "bad.py", "name the class too"),
        ("", "bad.py:A", "has no attribute 'A'"),
        ("\n1 / 0", "bad.py:A", r"division by zero.*\(line 2\)"),
        ("def (", "bad.py:A", "SyntaxError.*line 1"),
        (
            "from probes import Nearest\nclass A(Nearest): k: int = 1",
            "bad.py:A",
            "needs @dataclass",
        ),
        (EVERYTHING, "bad.py:Dense", "is no method, as it has no fit"),
        (EVERYTHING.replace("def train", "def trian"), "bad.py:Taught", "has no train"),
        (EVERYTHING.replace("Taught", "proposal"), "bad.py:proposal,proposal", "two methods"),
    ],
    ids=range(9),
)
def test_a_bad_plug_in_gets_one_message(source, name, message):
    Path("bad.py").write_text(source)
    with pytest.raises(bench.InputError, match=message):
        bench.run(method=name)
