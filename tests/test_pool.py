import os
import signal
import time
from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest
from helpers import SMALL, planned

from rffbench.bench.planning.machine import Machine
from rffbench.bench.trials.fitting import job
from rffbench.bench.trials.result import Result
from rffbench.bench.workers import pool

KEPT = []


@job
def hungry(trial, _device, _progress):
    """There is memory for one. The kernel kills seed 1 for taking more, and 2 never has enough."""
    if trial.seed == 2:
        raise RuntimeError("CUDA out of memory")
    if trial.seed == 1 and not Path("killed").exists():
        Path("killed").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return Result(outcome="finished")


@job
def spoiling(trial, _device, _progress):
    """Seed 1 takes its process down."""
    if trial.seed == 1:
        os._exit(1)
    return Result(outcome="finished")


@job
def growing(trial, _device, _progress):
    """Seed 1 leaves 400 MB behind, as a larger network does."""
    if trial.seed == 1:
        time.sleep(1)  # loky looks once a second
        KEPT.append(b"x" * 400_000_000)
    return Result(outcome="finished", metrics={"process": os.getpid()})


def trials(seeds, method="supervised"):
    return [t for entry in planned(method=method, seeds=seeds, set=SMALL) for t in entry.trials]


def test_where_memory_runs_out_fewer_run_at_once_and_only_a_lone_trial_fails():
    said = []
    with closing(pool.Pool(Machine("cpu", "float32", 1, ["cpu"] * 2), said.append)) as workers:
        outcomes = [(t.seed, result.outcome) for t, result in workers.run(trials(3), job=hungry)]
    assert sorted(outcomes) == [(0, "finished"), (1, "finished"), (2, "crashed")]
    assert said[0] == "Memory ran out on cpu. Going on with 1 at a time."


def test_a_worker_that_has_grown_is_kept():
    with closing(pool.Pool(Machine("cpu", "float32", 1, ["cpu"]))) as workers:
        processes = {result.metrics["process"] for _, result in workers.run(trials(3), job=growing)}
    assert len(processes) == 1


class Instant(pool.Worker):
    """Has no process. Seed 0 never has enough memory."""

    def _start(self):
        self._pipe = self._executor = Mock(poll=bool)
        self._executor.submit = self._run

    def _run(self, _work, _job, batch, _device):
        self.seen.append(batch[0].seed)
        future, error = Future(), "" if batch[0].seed else "MemoryError"
        future.set_result([Result(outcome="crashed" if error else "finished", error=error)])
        return future


@pytest.mark.parametrize(("processes", "at_once"), [(9, 4), (2, 2)])
def test_one_trial_that_is_too_large_does_not_slow_the_rest(processes, at_once, monkeypatch):
    monkeypatch.setattr(pool, "Worker", Instant)
    monkeypatch.setattr(Instant, "seen", [], raising=False)
    workers = pool.Pool(Machine("cpu", "float32", 1, ["cpu"] * 4, processes))
    assert len(list(workers.run(trials(9)))) == 9
    assert Instant.seen.count(0) == 3  # among 4, among 2, and alone
    Instant.seen.clear()
    next(workers.run(trials(9)[1:]))
    assert len(Instant.seen) == at_once + 1


def test_a_trial_that_kills_a_shared_worker_takes_no_other_with_it(monkeypatch):
    monkeypatch.setattr(pool, "can_share", lambda _: True)
    with closing(pool.Pool(Machine("cpu", "float32", 1, ["cpu"] * 2))) as workers:
        outcomes = [(t.seed, result.outcome) for t, result in workers.run(trials(2), job=spoiling)]
    assert sorted(outcomes) == [(0, "finished"), (1, "crashed")]


@pytest.mark.usefixtures("with_probes")
def test_on_a_gpu_the_networks_of_one_method_share_a_worker():
    mixed = sorted(trials(10, "supervised,nearest,proposal"), key=lambda trial: trial.seed)
    waiting = pool._Waiting([replace(t, cell=replace(t.cell, device="cuda")) for t in mixed])
    assert not waiting.take(most=16, free=7)
    batches = [waiting.take(most=16, free=16) for _ in range(3)]
    assert [[(t.cell.method.name, t.seed) for t in batch] for batch in batches] == [
        [("supervised", seed) for seed in range(8)],
        [("nearest", 0)],
        [("proposal", seed) for seed in range(8)],
    ]
    assert len(waiting) == 13
