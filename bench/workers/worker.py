"""One process that trains on one device.

It is loky's, which does not import the caller's script again: `run` works in a notebook, and in a
script with no `if __name__ == "__main__"`.
"""

import signal
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager, suppress

import loky

from rffbench.bench.trials.fitting import Job
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.spec import Trial
from rffbench.bench.workers import process
from rffbench.bench.workers.memory import KEEP_MEMORY

_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Worker:
    def __init__(self, device: str, threads: int) -> None:
        self.device, self.threads = device, threads
        self.trials: list[Trial] = []  # none while it is idle
        self._start()

    def submit(self, job: Job, trials: list[Trial]) -> Future[list[Result]]:
        self.trials, self._started, self._share = trials, time.time(), 0.0
        with _ctrl_c_deferred():
            future: Future[list[Result]]
            future = self._executor.submit(process.work, job, trials, self.device)
        return future

    def progress(self) -> float:
        """The sum of the shares of its trials that are done."""
        with suppress(EOFError, OSError):
            while self._pipe.poll():
                self._share = self._pipe.recv()
        return self._share

    def collect(self, future: Future[list[Result]]) -> list[tuple[Trial, Result]]:
        self.progress()  # or its last reports would count for the next trials
        trials, self.trials = self.trials, []
        try:
            results = future.result()
        except (Exception, SystemExit) as error:
            died = isinstance(error, BrokenExecutor | SystemExit)
            cause = repr(error) + died * "\nits process died; memory may have run out"
            results = [Result(outcome="crashed", started=self._started, error=cause)] * len(trials)
        if any(result.error for result in results):  # it may hold edited code, or a broken GPU
            self.stop()
            self._start()
        return list(zip(trials, results, strict=True))

    def stop(self) -> None:
        self._executor.shutdown(kill_workers=True)
        self._pipe.close()

    def _start(self) -> None:
        self._pipe, far_end = loky.backend.get_context().Pipe()
        self._executor = loky.ProcessPoolExecutor(
            max_workers=1,
            initializer=process.start,
            initargs=(far_end,),
            env=KEEP_MEMORY | dict.fromkeys(_THREAD_LIMITS, str(self.threads)),
        )


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """A new process inherits this, or Ctrl-C during its imports would print a traceback."""
    with ExitStack() as undo:
        if hasattr(signal, "pthread_sigmask"):
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield
