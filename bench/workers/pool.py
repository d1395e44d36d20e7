"""A pool in which a trial that kills its process takes no other trial with it.

The processes are loky's, which do not import the caller's script again: `run` works in a notebook,
and in a script with no `if __name__ == "__main__"`.
"""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress

import loky

from rffbench.bench.planning.machine import Machine
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.run import run_trial
from rffbench.bench.trials.spec import Trial
from rffbench.bench.workers import process

# By default glibc hands each large tensor back to the system, and faults its pages in again on the
# next step. That costs a quarter of the training time. Huge pages save a twentieth more.
_KEEP_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(2**30),
    "MALLOC_TRIM_THRESHOLD_": str(2**31),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}
_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Worker:
    """One process, on one device."""

    def __init__(self, device: str, threads: int) -> None:
        self.device, self.threads = device, threads
        self._start()

    def submit(self, job: process.Job, trial: Trial) -> Future[Result]:
        self.trial, self._started, self._share = trial, time.time(), 0.0
        future: Future[Result] = self._executor.submit(process.work, job, trial, self.device)
        return future

    def progress(self) -> float:
        """The share of the current trial that is done."""
        with suppress(EOFError, OSError):
            while self._pipe.poll():
                self._share = self._pipe.recv()
        return self._share

    def collect(self, future: Future[Result]) -> Result:
        self.progress()  # or its last reports would count for the next trial
        try:
            result = future.result()
        except (BrokenExecutor, SystemExit) as error:
            cause = f"{error!r}\nits process died; memory may have run out"
            result = Result(outcome="crashed", started=self._started, error=cause)
        if result.error:  # the process may hold edited code, or a GPU in a bad state
            self.stop()
            self._start()
        return result

    def stop(self) -> None:
        self._executor.shutdown(kill_workers=True)
        self._pipe.close()

    def _start(self) -> None:
        self._pipe, far_end = loky.backend.get_context().Pipe()
        self._executor = loky.ProcessPoolExecutor(
            max_workers=1,
            initializer=process.start,
            initargs=(far_end,),
            env=_KEEP_MEMORY | dict.fromkeys(_THREAD_LIMITS, str(self.threads)),
        )


class Pool:
    """Workers start when there is work for them, and stay until it is closed."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._workers: list[Worker] = []

    def run(
        self,
        trials: Sequence[Trial],
        under_way: Callable[[float], None] = lambda _trials: None,
        job: process.Job = run_trial,
    ) -> Iterator[tuple[Trial, Result]]:
        """Yield results as they come. `under_way` hears the running trials' summed progress."""
        waiting = deque(trials)
        for device in self._machine.workers[len(self._workers) : len(trials)]:
            self._workers.append(Worker(device, self._machine.threads))
        running = {
            worker.submit(job, waiting.popleft()): worker for worker in self._workers[: len(trials)]
        }
        while running:
            for future in wait(running, timeout=0.25, return_when=FIRST_COMPLETED).done:
                worker = running.pop(future)
                finished = worker.trial, worker.collect(future)
                if waiting:  # before the caller logs, so that the worker does not idle
                    running[worker.submit(job, waiting.popleft())] = worker
                yield finished
            under_way(sum(worker.progress() for worker in running.values()))

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
