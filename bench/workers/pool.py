"""A pool in which a trial that kills its process takes no other trial with it."""

import math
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
from rffbench.bench.workers.memory import OUT_OF_MEMORY
from rffbench.bench.workers.worker import Worker


class Pool:
    """This machine's `Workforce`. Workers start when there is work, and stay until it closes."""

    def __init__(self, machine: Machine, say: Callable[[str], None] = lambda _text: None) -> None:
        self.machine, self._say = machine, say
        self._room = Counter(machine.workers)  # for trials at once, on each device
        self._workers: list[Worker] = []

    def run(
        self,
        trials: Sequence[Trial],
        under_way: Callable[[float], None] = lambda _trials: None,
        job: Job = run_trial,
    ) -> Iterator[tuple[Trial, Result]]:
        waiting, fair_share = _Waiting(trials), math.ceil(len(trials) / len(self._room))
        # Each worker, and how many trials its device could hold when it began.
        running: dict[Future[list[Result]], tuple[Worker, int]] = {}

        def start() -> None:
            while waiting and len(running) < self.machine.processes:
                device = max(self._room, key=self._free)
                room = min(self._room[device], len(trials))
                if not (batch := waiting.take(min(room, fair_share), self._free(device))):
                    return
                worker = self._idle_worker(device)
                running[worker.submit(job, batch)] = worker, room

        start()
        while running:
            for future in wait(running, timeout=0.25, return_when=FIRST_COMPLETED).done:
                worker, room = running.pop(future)
                ended, final = worker.collect(future), []
                for trial, result in ended:
                    if OUT_OF_MEMORY.search(result.error) and self._made_room(worker.device, room):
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
        """Those that there is no room for end, as an idle one holds memory too."""
        idle = [worker for worker in self._workers if worker.device == device and not worker.trials]
        for worker in idle[self._free(device) :]:
            worker.stop()
            self._workers.remove(worker)
        if not idle:
            self._workers.append(Worker(device, self.machine.threads))
        return idle[0] if idle else self._workers[-1]

    def _made_room(self, device: str, had: int) -> bool:
        """For a trial that ran out of memory. One that was alone is too large in any case."""
        if had == 1:
            self._room[device] = self.machine.workers.count(device)
        elif had // 2 < self._room[device]:
            self._room[device] = had // 2
            self._say(f"Memory ran out on {device}. Going on with {had // 2} at a time.")
        return had > 1


class _Waiting:
    """Trials in order. Those that would end at about one time may share a worker."""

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
            if also and _kind(trial) == _kind(first)
        )
        places = list(islice(alike, min(most, MOST_LANES))) if shares else [0]
        if len(places) > free:
            return []
        return [self._queue.pop(place)[0] for place in reversed(places)][::-1]

    def put_back(self, trial: Trial, alone: bool) -> None:
        self._queue.insert(0, (trial, not alone and can_share(trial)))


def _kind(trial: Trial) -> tuple[object, ...]:
    cell = trial.cell
    return cell.method.name, cell.budget or (cell.labels, cell.unlabeled)
