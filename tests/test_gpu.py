"""Recorded steps, and trials that share a device. Those that a CPU can check run on it too."""

import math
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import torch
from helpers import (
    BRISK,
    NETWORK_METHODS,
    SMALL,
    Operations,
    build,
    essence,
    planned,
    result_of,
    toy_context,
    toy_data,
)
from torch.utils._pytree import tree_leaves

from rffbench.backbones.registry import BACKBONES
from rffbench.backbones.resnet18 import ResNet18OneD
from rffbench.bench.trials import timing
from rffbench.bench.trials.run import run_trial
from rffbench.bench.workers.lanes import run_together
from rffbench.methods.training import replay
from rffbench.methods.training.trainer import Trainer

every_method = pytest.mark.parametrize("name", NETWORK_METHODS)


class TapeGraph(Operations):
    """A CUDA graph on the CPU: it repeats its operations on the very tensors that it saw."""

    replays = 0

    def capture_begin(self, _pool):
        self.__enter__()

    def capture_end(self):
        self.__exit__(None, None, None)
        self.just_ran = True

    @torch.no_grad()
    def replay(self):
        for operation, args, kwargs, result in [] if self.just_ran else self.tape:
            again = operation(*args, **kwargs)
            for place, value in zip(tree_leaves(result), tree_leaves(again), strict=True):
                if torch.is_tensor(place) and place.data_ptr() != value.data_ptr():
                    place.copy_(value.view_as(place))
        self.just_ran, TapeGraph.replays = False, TapeGraph.replays + 1


@pytest.mark.parametrize(
    ("name", "augment"), [*((name, "random") for name in NETWORK_METHODS), ("proposal", "none")]
)
def test_a_replay_that_runs_no_python_trains_as_the_step_does(name, augment, monkeypatch):
    def outcome():
        lenient = {key: 0.1 for key in ("tau", "threshold") if hasattr(build(name), key)}
        method = build(name, schedule="constant", batch_size=2, augment=augment, **lenient)
        context = toy_context(backbone=ResNet18OneD(width=2, depth=10), budget=600)
        fit = method.fit(data := toy_data(shape=(6, 8)), context)
        return fit.classifier(data.labeled).tolist(), fit.curves, fit.forward_windows

    make_step = Trainer._step
    monkeypatch.setattr(Trainer, "_step", lambda t, *a: t._replayer.replaying(make_step(t, *a)))
    monkeypatch.setattr(torch.cuda, "graph_pool_handle", lambda: None)
    monkeypatch.setattr(torch.cuda, "CUDAGraph", TapeGraph)
    monkeypatch.setattr(TapeGraph, "replays", 0)
    replayed = outcome()
    assert TapeGraph.replays > 10
    # Here choices and augmentations share a generator, so if both draw, choices must come first.
    monkeypatch.setattr(replay, "_REHEARSALS", math.inf)
    if augment == "none":
        monkeypatch.setattr(Trainer, "_step", make_step)
    assert replayed == outcome()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_trials_that_share_a_device_get_the_results_that_they_have_alone(device):
    entries = planned(device, method="proposal,fixmatch", seeds=2, budget=1500, set=SMALL)
    trials, place = [t for e in entries for t in e.trials], device.replace("cuda", "cuda:0")
    shares = []
    together = run_together(run_trial, trials, place, shares.append)
    assert [essence(each) for each in together] == [essence(run_trial(t, place)) for t in trials]
    assert len({each.curves["supervised_loss"][-1] for each in together}) == 4
    assert any(0.3 < share < 0.9 for share in shares[4:8])  # none ran to its end first


def test_a_recording_that_fails_is_ended_and_its_own_error_is_raised(monkeypatch):
    graph = Mock(capture_end=Mock(side_effect=RuntimeError("the capture is spoilt")))
    monkeypatch.setattr(torch.cuda, "graph_pool_handle", lambda: None)
    monkeypatch.setattr(torch.cuda, "CUDAGraph", lambda: graph)
    step = replay.Replayer(torch.device("cpu")).replaying(Mock(side_effect=[0, 0, MemoryError]))
    step(2)
    step(2)
    with pytest.raises(MemoryError):
        step(2)
    graph.capture_end.assert_called_once()


def test_a_forecast_leaves_out_how_long_its_companions_take_to_set_up(monkeypatch):
    clock = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)

    def run(_trial, _device, progress):
        clock.now += 10
        for step in range(10_000):
            clock.now += 0.001
            progress(step / 10_000)

    monkeypatch.setattr(timing, "time", clock)
    monkeypatch.setattr(timing, "run_trial", run)
    results = run_together(timing.time_trial, [None] * 8, "cpu", lambda _: None)
    assert [each.metrics["seconds"] for each in results] == pytest.approx([80] * 8, rel=0.05)


def replayed_and_eager(monkeypatch, **options):
    replays, launch = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda g: replays.append(launch(g)))
    replayed = result_of("cuda", **options)
    assert replays
    monkeypatch.setattr(replay.Replayer, "replaying", lambda _, step: step)
    return replayed, result_of("cuda", **options)


@every_method
@pytest.mark.gpu
def test_a_method_learns_and_its_replay_changes_no_bit(name, folder, monkeypatch):
    replayed, eager = replayed_and_eager(
        monkeypatch, method=name, dataset=str(folder), budget=4000, set=BRISK
    )
    assert essence(replayed) == essence(eager)
    assert replayed.metrics["test_accuracy"] > 90
    assert "hardware.gpu" in replayed.environment


@pytest.mark.gpu
@pytest.mark.parametrize(
    "options",
    [
        *({"backbone": backbone, "set": SMALL} for backbone in BACKBONES),
        {"set": SMALL | {"train.optimizer": "sgd", "hardware.precision": "float32"}},
        {"dataset": "ofdm-phones", "set": {}},
        {"dataset": "ofdm-phones", "set": {"backbone.input": "spectrum"}},
    ],
)
def test_nor_does_it_on_any_backbone(options, monkeypatch):
    replayed, eager = replayed_and_eager(monkeypatch, method="contrastive", budget=1500, **options)
    assert essence(replayed) == essence(eager)
