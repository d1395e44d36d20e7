"""What runs inside a worker."""

import gc
import os
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection

import torch

from rffbench.bench.trials.fitting import Job
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.spec import Trial
from rffbench.bench.workers.lanes import run_together

_SECONDS_BETWEEN_REPORTS = 0.25
_parent: Connection


def start(parent: Connection) -> None:
    global _parent
    _parent = parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    os.dup2(2, 1)  # stdout is for results, whatever a method prints
    threading.Thread(target=_end_with_parent, daemon=True).start()


def work(job: Job, trials: Sequence[Trial], device: str) -> list[Result]:
    told = time.monotonic()

    def tell(share: float) -> None:
        nonlocal told
        if time.monotonic() - told > _SECONDS_BETWEEN_REPORTS:
            told = time.monotonic()
            _parent.send(share)

    if len(trials) > 1:
        results = run_together(job, trials, device, tell)
    else:
        results = [job(trials[0], device, tell)]
    if device.startswith("cuda"):  # leave the memory to the other workers
        gc.collect()
        torch.cuda.empty_cache()
    return results


def _end_with_parent() -> None:
    with suppress(EOFError, OSError):
        _parent.recv()  # it sends nothing, so this returns only when it is gone
    os._exit(1)
