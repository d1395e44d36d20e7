import io
import pkgutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import optuna
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from rffbench.backbones.resnet1d import ResNet1d
from rffbench.bench import Captures
from rffbench.bench.planning.machine import choose_machine
from rffbench.bench.planning.options import experiment_from
from rffbench.bench.planning.plan import plan
from rffbench.bench.trials.run import run_trial
from rffbench.datasets.readers.files import Files
from rffbench.datasets.types import Signal, TrainingData
from rffbench.methods.method import Context
from rffbench.methods.network_method import NetworkMethod
from rffbench.methods.registry import METHODS
from rffbench.reports.formats import write_results

NETWORK_METHODS = [  # that take any signal
    name
    for name, each in METHODS.items()
    if issubclass(pkgutil.resolve_name(each), NetworkMethod) and name != "errornet"
]
BENCH = str(Path(sys.executable).with_name("bench"))
SMALL = {"dataset.length": 64, "dataset.size": 50}  # pa-awgn, quick to train on
BRISK = {"backbone.width": 8, "train.batch_size": 8, "train.lr": 0.01}  # learns tones at once


class Operations(TorchDispatchMode):
    """Records each tensor operation, with its arguments and its result."""

    def __init__(self):
        super().__init__()
        self.tape = []

    def __torch_dispatch__(self, operation, _types, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        if operation.namespace == "aten":
            self.tape.append((operation, args, kwargs or {}, result))
        return result


def build(name, **settings):
    return pkgutil.resolve_name(METHODS[name])(**settings)


def noise(rng, *shape):
    return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)).astype(np.complex64)


def tone(rng, device, length):
    phase = (0.0537 + 0.1 * device) * np.arange(length) + rng.random()
    return (np.exp(2j * np.pi * phase) + 0.1 * noise(rng, length)).astype(np.complex64)


def write_folder(root, counts=(10, 12, 15), length=2048):
    rng = np.random.default_rng(0)
    for device, count in enumerate(counts):
        (root / f"radio{device}").mkdir(parents=True)
        for capture in range(count):
            samples = tone(rng, device, length + 600 * (capture % 3))
            samples.tofile(root / f"radio{device}" / f"{capture:02}.cf32")
    return root


def open_files(path, **settings):
    return Files(path=str(path), **settings).open()


def from_arrays(signals, devices, columns=None, **settings):
    return open_files(
        Captures(signals, devices, columns or {}).saved_under(Path("arrays")), **settings
    )


def all_windows(dataset):
    return dataset.windows(np.arange(len(dataset.owners)), 0)


def planned(device="cpu", experiment=None, **options):
    experiment = experiment_from({"budget": 200, "seeds": 1, **options}, experiment)
    return plan(experiment, choose_machine(device, 1, experiment.set))


def result_of(device="cpu", **options):
    """Of the first planned trial, run in this process."""
    trial = planned(device, **options)[0].trials[0]
    result = run_trial(trial, "cuda:0" if device == "cuda" else device)
    assert not result.error, result.error
    return result


def essence(result):
    """All of a result but its times."""
    return result.metrics | {"seconds": 0}, result.curves, result.confusion


def toy_data(labels=4, unlabeled=24, shape=(64,)):
    rng = np.random.default_rng(0)
    return TrainingData(
        signal=Signal(shape=shape, modulation="qpsk", phase_locked=True),
        devices=3,
        labeled=noise(rng, 3 * labels, *shape),
        targets=np.arange(3 * labels) % 3,
        labeled_captures=np.arange(3 * labels),
        unlabeled=noise(rng, unlabeled, *shape),
        unlabeled_captures=3 * labels + np.arange(unlabeled),
    )


def toy_context(**changes):
    torch.manual_seed(0)
    return Context(**{"seed": 0, "budget": 400, "backbone": ResNet1d(width=4), **changes})


def load_study(store, name):
    journal = optuna.storages.journal.JournalFileBackend(str(Path(store, "optuna.journal")))
    return optuna.load_study(study_name=name, storage=optuna.storages.JournalStorage(journal))


def written(cells, style="table", **options):
    write_results(cells, style, file := io.StringIO(), **options)
    return file.getvalue()


def command(*arguments):
    return subprocess.run(
        [BENCH, *map(str, arguments)], capture_output=True, text=True, timeout=300
    )
