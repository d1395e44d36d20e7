"""What runs inside a Dask worker.

It trains nothing itself. Each trial gets a process from a `Pool`, as on the user's machine, and so
the same thread limits, random generators of its own, and an end as soon as it is cancelled.
"""

import asyncio
import multiprocessing
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from queue import Empty, LifoQueue
from threading import Timer

from distributed import Reschedule, Worker, get_worker

from rffbench.bench.errors import InputError, cause_of
from rffbench.bench.planning.machine import Machine, choose_machine
from rffbench.bench.trials.fitting import Job
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.spec import Trial
from rffbench.bench.workers.cargo import HOST, Cargo, Refusal
from rffbench.bench.workers.pool import Pool

TOPIC = "rffbench"  # of the events in which a task tells its progress, or asks for its parcel

_TICK_SECONDS, _SECONDS_BETWEEN_EVENTS = 0.1, 1.0
_IDLE_SECONDS = 30  # after which processes end, in case their client was killed


@dataclass(frozen=True)
class Command:
    """One client's use of the cluster."""

    name: str
    device: str | None
    hardware: dict[str, object]  # the settings that were given


class ProcessDiedError(Exception):
    """Raised and not returned, so that Dask tries again. Its argument is the result."""


class _Crew:
    """A command's processes on this worker: a pool of one for each trial that fits at once."""

    def __init__(self, machine: Machine) -> None:
        self._free: LifoQueue[tuple[Machine, Pool | None]] = LifoQueue()
        for device in reversed(machine.workers):
            self._free.put((replace(machine, workers=[device]), None))
        self._timer = Timer(_IDLE_SECONDS, self.rest)

    @contextmanager
    def pool(self, waiting: Callable[[], None]) -> Iterator[Pool]:
        while True:
            with suppress(Empty):
                machine, pool = self._free.get(timeout=_TICK_SECONDS)
                break
            waiting()
        pool = pool or Pool(machine)
        try:
            yield pool
        except BaseException:
            self._free.put((machine, None))
            pool.close()
            raise
        self._free.put((machine, pool))
        self._timer.cancel()
        timer = Timer(_IDLE_SECONDS, self.rest)
        timer.daemon = True
        timer.start()
        self._timer = timer

    def rest(self) -> None:
        """End the processes that have no trial."""
        idle = []
        with suppress(Empty):
            while True:
                idle.append(self._free.get_nowait())
        for machine, pool in reversed(idle):
            self._free.put((machine, None))
            if pool:
                pool.close()


_crews: dict[tuple[str, str], _Crew] = {}  # by worker and command


def train(command: Command, job: Job, trial: Trial, cargo: Cargo) -> Result:
    """A task."""
    worker, told = get_worker(), 0.0
    key = worker.get_current_task()
    # A nanny's worker is a daemon, and may have no children. These end with it all the same.
    multiprocessing.current_process().daemon = False

    def tell(share: float = 0.0, lacks: str | None = None) -> None:
        nonlocal told
        if (task := worker.state.tasks.get(key)) is None or task.state == "cancelled":
            raise Reschedule
        if time.monotonic() - told > _SECONDS_BETWEEN_EVENTS:
            told = time.monotonic()
            worker.log_event(TOPIC, {"key": key, "share": share, "lacks": lacks})

    with _blamed(worker):
        while cargo.parcel and not has(cargo.parcel, worker):
            tell(lacks=cargo.parcel)
            time.sleep(_TICK_SECONDS)
        trial, root = cargo.unload(trial, _depot(worker))
        if (place := (worker.address, command.name)) not in _crews:
            _crews.setdefault(place, _Crew(_machine(command, worker)))
        with _crews[place].pool(tell) as pool:
            ((_, result),) = pool.run([trial], tell, partial(cargo.run, job, _depot(worker), root))
        if isinstance(result, Refusal):
            raise InputError(result.error)
    if HOST not in result.environment:
        raise ProcessDiedError(result)
    return result


# The client calls these on each worker, beside its tasks. Dask fills in `dask_worker`.


async def survey(command: Command, dask_worker: Worker) -> Machine:
    with _blamed(dask_worker):
        return await asyncio.to_thread(_machine, command, dask_worker)


def has(parcel: str, dask_worker: Worker) -> bool:
    return (_depot(dask_worker) / parcel).exists()


def receive(draft: str, chunk: bytes, offset: int, dask_worker: Worker) -> None:
    path = _depot(dask_worker) / draft
    with _blamed(dask_worker):
        try:
            path.parent.mkdir(exist_ok=True)
            with path.open("r+b" if offset else "wb") as file:
                file.seek(offset)
                file.write(chunk)
        except OSError as error:
            path.unlink(missing_ok=True)
            raise InputError(f"{path.parent}: cannot be written: {cause_of(error)}") from None


def keep(draft: str, parcel: str, dask_worker: Worker) -> None:
    (_depot(dask_worker) / draft).replace(_depot(dask_worker) / parcel)


async def dismiss(command: Command, dask_worker: Worker) -> None:
    (_depot(dask_worker) / command.name).unlink(missing_ok=True)  # half of a parcel
    if crew := _crews.pop((dask_worker.address, command.name), None):
        await asyncio.to_thread(crew.rest)


def _machine(command: Command, worker: Worker) -> Machine:
    machine = choose_machine(command.device, None, command.hardware)
    return replace(
        machine, workers=machine.workers[: min(worker.state.nthreads, machine.processes)]
    )


def _depot(worker: Worker) -> Path:
    """Dask removes it with the worker."""
    return Path(worker.local_directory, "rffbench")


@contextmanager
def _blamed(worker: Worker) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"worker {worker.address}: {error}") from None
