"""A pool in which a trial that kills its process takes no other trial with it."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice

from rffbench.bench.planning.machine import Machine
from rffbench.bench.trials.fitting import Job
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.run import run_trial
from rffbench.bench.trials.spec import Trial
from rffbench.bench.workers.lanes import MOST_LANES, can_share
from rffbench.bench.workers.worker import Worker

# From CUDA, from the CPU's allocators, and from the kernel.
_OUT_OF_MEMORY = re.compile(r"out of memory|ALLOC_FAILED|MemoryError|allocate memory|SIGKILL")


class Pool:
    """Workers start when there is work for them, and stay until it is closed."""

    def __init__(self, machine: Machine, say: Callable[[str], None] = lambda _text: None) -> None:
        self._threads, self._say = machine.threads, say
        self._room = Counter(machine.workers)  # for trials at once, on each device
        self._workers: list[Worker] = []

    def run(
        self,
        trials: Sequence[Trial],
        under_way: Callable[[float], None] = lambda _trials: None,
        job: Job = run_trial,
    ) -> Iterator[tuple[Trial, Result]]:
        """Yield results as they come. `under_way` hears the running trials' summed progress."""
        waiting = _Waiting(trials)
        running: dict[Future[list[Result]], tuple[Worker, int]] = {}  # with the room that it had

        def start() -> None:
            while waiting:
                device = max(self._room, key=self._free)
                most = min(self._room[device], math.ceil(len(trials) / len(self._room)))
                if not (batch := waiting.take(most, self._free(device))):
                    return
                worker, company = self._idle_worker(device), min(self._room[device], len(trials))
                running[worker.submit(job, batch)] = worker, company

        start()
        while running:
            for future in wait(running, timeout=0.25, return_when=FIRST_COMPLETED).done:
                worker, company = running.pop(future)
                ended, final = worker.collect(future), []
                for trial, result in ended:
                    if company > 1 and _OUT_OF_MEMORY.search(result.error):
                        self._make_do(worker.device, company // 2)
                        waiting.put_back(trial, alone=False)
                    elif result.error and len(ended) > 1:  # it may be another's fault
                        waiting.put_back(trial, alone=True)
                    else:
                        final.append((trial, result))
                start()  # before the caller logs, so that the worker does not idle
                yield from final
            under_way(sum(worker.progress() for worker, _ in running.values()))

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()

    def _free(self, device: str) -> int:
        return self._room[device] - sum(len(w.trials) for w in self._workers if w.device == device)

    def _idle_worker(self, device: str) -> Worker:
        for worker in self._workers:
            if worker.device == device and not worker.trials:
                return worker
        self._workers.append(Worker(device, self._threads))
        return self._workers[-1]

    def _make_do(self, device: str, room: int) -> None:
        if room < self._room[device]:
            self._room[device] = room
            self._say(f"Memory ran out on {device}. Going on with {room} at a time.")
        for worker in [w for w in self._workers if w.device == device and not w.trials]:
            worker.stop()  # an idle one holds memory too
            self._workers.remove(worker)


class _Waiting:
    """Trials in order. Those of one method may share a worker, and then end at about one time."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        self._queue = [(trial, can_share(trial)) for trial in trials]

    def __len__(self) -> int:
        return len(self._queue)

    def take(self, most: int, free: int) -> list[Trial]:
        """The first and its companions, or none while there is too little room for them."""
        first, shares = self._queue[0]
        alike = (
            place
            for place, (trial, also) in enumerate(self._queue)
            if also and trial.cell.method.name == first.cell.method.name
        )
        places = list(islice(alike, min(most, MOST_LANES))) if shares else [0]
        if len(places) > free:
            return []
        return [self._queue.pop(place)[0] for place in reversed(places)][::-1]

    def put_back(self, trial: Trial, alone: bool) -> None:
        self._queue.insert(0, (trial, not alone and can_share(trial)))
