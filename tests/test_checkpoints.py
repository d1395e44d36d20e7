import os
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
import torch
from helpers import BRISK, NETWORK_METHODS, SMALL, build, essence, planned, toy_context, toy_data

from rffbench import bench
from rffbench.backbones.resnet18 import ResNet18OneD
from rffbench.bench.trials.run import run_trial
from rffbench.methods.supervised import Supervised
from rffbench.methods.training import checkpoint
from rffbench.methods.training.pace import Pace
from rffbench.methods.training.trainer import Trainer

FILE = Path("trial.pt")
EAGER = {"proposal": {"tau": 0.1}, "fixmatch": {"threshold": 0.1}, "dcr": {"threshold": 0.1}}


@pytest.fixture(autouse=True)
def _at_every_epoch(monkeypatch):
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
    monkeypatch.setattr(os, "fsync", lambda _: None)


def stopping_at(end):
    def watch(share):
        if share >= end:
            raise KeyboardInterrupt

    return watch


def fitted(method, progress=lambda _: None, grid=False, file=FILE):
    data = toy_data(shape=(6, 8) if grid else (64,))
    context = toy_context(budget=600, progress=progress, checkpoints=iter([file] if file else []))
    context = replace(context, backbone=ResNet18OneD(width=2, depth=10)) if grid else context
    fit = method.fit(data, context)
    labels = None if fit.pseudo_labels is None else fit.pseudo_labels.tolist()
    return fit.classifier(data.labeled).tolist(), fit.curves, fit.forward_windows, labels


def interrupt(method, end, **options):
    with pytest.raises(KeyboardInterrupt):
        fitted(method, stopping_at(end), **options)


@pytest.mark.parametrize(
    ("name", "grid"), [*((name, False) for name in NETWORK_METHODS), ("contrastive", True)]
)
def test_a_training_goes_on_from_its_checkpoint_to_the_same_result(name, grid):
    method, shares = build(name, ema=0.9, **EAGER.get(name, {})), []
    for end in (0.25, 0.7):
        interrupt(method, end, grid=grid)
    assert fitted(method, shares.append, grid) == fitted(method, grid=grid, file=None)
    assert shares[0] > 0.7


@pytest.mark.parametrize("damage", ["cut", "empty", "text", "code", "upgrade"])
def test_one_that_cannot_be_trusted_is_passed_over(damage, monkeypatch):
    class Code:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    interrupt(Supervised(), 0.5)
    if damage == "code":
        torch.save(Code(), FILE)
    elif damage == "upgrade":
        monkeypatch.setattr(torch, "__version__", "99")
    else:
        FILE.write_bytes({"cut": FILE.read_bytes()[:-99], "empty": b"", "text": b"hello"}[damage])
    shares = []
    assert fitted(Supervised(), shares.append) == fitted(Supervised(), file=None)
    assert shares[0] < 0.1
    assert not Path("ran").exists()


def test_one_that_cannot_be_written_stops_nothing():
    assert fitted(Supervised(), file=Path("gone/trial.pt")) == fitted(Supervised(), file=None)


def test_a_plug_in_that_has_not_declared_its_state_gets_none():
    class Mine(Supervised):
        pass

    fitted(Mine())
    assert not FILE.exists()
    Mine.replayable = True
    fitted(Mine())
    assert FILE.exists()


def test_nor_does_a_backbone():
    class Mine(ResNet18OneD):
        pass

    Supervised().fit(toy_data(), toy_context(backbone=Mine(width=2), checkpoints=iter([FILE])))
    assert not FILE.exists()


def test_state_that_cannot_be_restored_is_refused_at_once():
    trainer = Trainer(Supervised(), toy_data(), toy_context(), False)
    with pytest.raises(TypeError, match="a list cannot be restored"):
        trainer.run(trainer.supervised_losses, state=[[]])


def test_a_second_training_of_a_trial_does_not_take_the_firsts():
    context, steps = toy_context(checkpoints=iter([FILE])), []
    Supervised().fit(toy_data(), context)
    Supervised().fit(toy_data(), replace(context, progress=steps.append))
    assert steps[0] < 0.1


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_trial_counts_the_time_before_its_checkpoint(device, monkeypatch):
    (trial,) = planned(device, method="fixmatch", budget=2000, set=SMALL)[0].trials
    place, resumable = device.replace("cuda", "cuda:0"), replace(trial, checkpoint=FILE)
    with monkeypatch.context() as patched:
        patched.setattr(checkpoint.time, "monotonic", count(step=100).__next__)
        with pytest.raises(KeyboardInterrupt):
            run_trial(resumable, place, stopping_at(0.5))
    resumed = run_trial(resumable, place)
    assert essence(resumed) == essence(run_trial(trial, place))
    assert resumed.metrics["seconds"] > 1000


@pytest.mark.usefixtures("in_process")
def test_fit_goes_on_from_its_checkpoints_to_the_same_model(folder, store, monkeypatch):
    steps, advance = count(), Pace.advance

    def fit(out, stop=None):
        first = next(steps)

        def counted(pace, windows):
            if next(steps) - first == stop:
                raise KeyboardInterrupt
            return advance(pace, windows)

        monkeypatch.setattr(Pace, "advance", counted)
        bench.fit(folder, out, method="supervised", budget=640, settings=BRISK, store=store)
        return next(steps) - first, Path(out, "weights.safetensors").read_bytes()

    whole, weights = fit("unbroken")
    with pytest.raises(KeyboardInterrupt):
        fit("resumed", stop=whole // 3)
    left, resumed = fit("resumed")
    assert resumed == weights
    assert left < 0.75 * whole
    assert not list((store / "checkpoints").iterdir())
