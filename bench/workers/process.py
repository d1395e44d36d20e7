"""What runs inside a worker."""

import os
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from rffbench.bench.trials.result import Result
from rffbench.bench.trials.run import run_trial
from rffbench.bench.trials.spec import Trial

_parent: Connection


def start(parent: Connection) -> None:
    global _parent
    _parent = parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    os.dup2(2, 1)  # stdout is for results, whatever a method prints
    threading.Thread(target=_end_with_parent, daemon=True).start()


def work(trial: Trial, device: str) -> Result:
    return run_trial(trial, device, progress=_parent.send)


def _end_with_parent() -> None:
    with suppress(EOFError, OSError):
        _parent.recv()  # it sends nothing, so this returns only when it is gone
    os._exit(1)
