"""Recorded steps, and trials that share a device. Those that a CPU can check run on it too."""

import math
from collections import defaultdict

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

from rffbench.backbones.registry import BACKBONES
from rffbench.backbones.resnet18 import ResNet18OneD
from rffbench.bench.trials.run import run_trial
from rffbench.bench.workers.lanes import run_together
from rffbench.methods.training import replay
from rffbench.methods.training.trainer import Trainer

every_method = pytest.mark.parametrize("name", NETWORK_METHODS)


@every_method
def test_steps_that_chose_alike_are_the_same_operations(name, monkeypatch):
    """Or one graph could not stand for them."""
    traces, make_step = defaultdict(list), Trainer._step

    def traced(trainer, *arguments):
        step = make_step(trainer, *arguments)

        def watched(batch_size):
            with Operations() as seen:
                step(batch_size)
            traces[id(trainer._replayer._path)].append(seen.trace)

        kept.append(trainer._replayer.replaying(watched))
        return kept[-1]

    kept = []
    monkeypatch.setattr(torch.cuda, "graph_pool_handle", lambda: None)
    monkeypatch.setattr(replay, "_REHEARSALS", math.inf)
    monkeypatch.setattr(Trainer, "_step", traced)
    method = build(name, schedule="constant", batch_size=2, augment="random")
    context = toy_context(backbone=ResNet18OneD(width=2, depth=10), budget=120 + 40 * 8)
    method.fit(toy_data(shape=(6, 8)), context)
    settled = [each[1:] for each in traces.values() if len(each) > 2]
    assert settled
    assert all(trace == each[0] for each in settled for trace in each)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_trials_that_share_a_device_get_the_results_that_they_have_alone(device):
    entries = planned(device, method="proposal,fixmatch", seeds=2, budget=1500, set=SMALL)
    trials, place = [t for e in entries for t in e.trials], device.replace("cuda", "cuda:0")
    shares = []
    together = run_together(run_trial, trials, place, shares.append)
    assert [essence(each) for each in together] == [essence(run_trial(t, place)) for t in trials]
    assert len({each.curves["supervised_loss"][-1] for each in together}) == 4
    assert any(0.3 < share < 0.9 for share in shares[4:8])  # none ran to its end first


def replayed_and_eager(monkeypatch, **options):
    replays, launch = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda g: replays.append(launch(g)))
    replayed = result_of("cuda", **options)
    assert replays
    monkeypatch.setattr(replay, "_REHEARSALS", math.inf)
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
