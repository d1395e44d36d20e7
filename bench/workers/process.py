"""What runs inside a worker."""

import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

from rffbench.bench.trials.result import Result
from rffbench.bench.trials.spec import Trial

Job = Callable[..., Result]  # of a trial, a device and a progress callback, as `run_trial` is

_SECONDS_BETWEEN_REPORTS = 0.25
_parent: Connection


def start(parent: Connection) -> None:
    global _parent
    _parent = parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    os.dup2(2, 1)  # stdout is for results, whatever a method prints
    threading.Thread(target=_end_with_parent, daemon=True).start()


def work(job: Job, trial: Trial, device: str) -> Result:
    told = time.monotonic()

    def tell(share: float) -> None:
        nonlocal told
        if time.monotonic() - told > _SECONDS_BETWEEN_REPORTS:
            told = time.monotonic()
            _parent.send(share)

    return job(trial, device, tell)


def _end_with_parent() -> None:
    with suppress(EOFError, OSError):
        _parent.recv()  # it sends nothing, so this returns only when it is gone
    os._exit(1)
