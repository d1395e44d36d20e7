"""A `Workforce` on the workers of a Dask cluster."""

import logging
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent import futures
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from distributed import Client, Future, KilledWorker

from rffbench.bench.addresses import Address
from rffbench.bench.errors import InputError, cause_of
from rffbench.bench.planning.machine import Machine
from rffbench.bench.trials.fitting import Job
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.run import run_trial
from rffbench.bench.trials.spec import Cell, Trial
from rffbench.bench.workers import node
from rffbench.bench.workers.cargo import Cargo, Parcel
from rffbench.bench.workers.memory import OUT_OF_MEMORY

_CONNECT_SECONDS, _PARTING_SECONDS, _SILENT_SECONDS = 5, 1.5, 5
_RETRIES = 2  # of a trial whose process died; Dask has its own limit for workers that die


class Cluster:
    def __init__(
        self,
        address: Address,
        client: Client,
        command: node.Command,
        most: int | None,
        say: Callable[[str], None],
    ) -> None:
        """`most` limits the trials at once."""
        self._address, self._client, self._command = address, client, command
        self._most, self._say = most, say
        self._running: dict[str, tuple[Future[Result], Trial]] = {}  # by key
        self._ended: SimpleQueue[Future[Result]] = SimpleQueue()
        self._events: SimpleQueue[tuple[float, dict[str, Any]]] = SimpleQueue()
        self._shares: dict[str, float] = {}
        self._heard = time.monotonic()
        self._parcels: dict[str, Parcel] = {}  # by dataset
        self._cargoes: dict[tuple[str, str], Cargo] = {}  # by dataset and code
        with self._failures():
            client.subscribe_topic(node.TOPIC, self._events.put)
            self.machine = self._survey()

    def run(
        self,
        trials: Sequence[Trial],
        under_way: Callable[[float], None] = lambda _trials: None,
        job: Job = run_trial,
    ) -> Iterator[tuple[Trial, Result]]:
        suspects = []
        for trial, result in self._run(trials, self._most or len(trials), under_way, job):
            if result and not OUT_OF_MEMORY.search(result.error):
                yield trial, result
            else:
                suspects.append(trial)
        # A worker that dies or lacks memory fails all its trials. Alone, only the culprit does.
        for trial, result in self._run(suspects, 1, under_way, job):
            cause = "each worker that ran it died; memory may have run out"
            yield trial, result or Result(outcome="crashed", error=cause)

    def close(self) -> None:
        """Cancel the trials, and end their processes."""

        def part() -> None:
            self._client.cancel([future for future, _ in self._running.values()])
            self._client.run(node.dismiss, self._command, on_error="ignore")

        _briefly(part)

    def _survey(self) -> Machine:
        """What all the workers that are there now can do."""
        while not (machines := list(self._ask(node.survey, self._command).values())):
            self._await_workers()
        if len({machine.kind for machine in machines}) > 1:
            self._say("Not every worker has a GPU, so all of them train on their CPUs.")
            self._command = replace(self._command, device="cpu")
            return self._survey()
        first: Machine = machines[0]
        self._command = replace(self._command, device=self._command.device or first.kind)
        agree = all(machine.precision == first.precision for machine in machines)
        workers = [device for machine in machines for device in machine.workers][: self._most]
        return replace(first, precision=first.precision if agree else "float32", workers=workers)

    def _run(
        self, trials: Sequence[Trial], most: int, under_way: Callable[[float], None], job: Job
    ) -> Iterator[tuple[Trial, Result | None]]:
        """None is for a trial whose workers kept dying."""
        waiting = deque(trials)
        while waiting or self._running:
            with self._failures():
                while waiting and len(self._running) < most:
                    self._submit(job, waiting.popleft())
                self._attend()
                ended = self._collect()
            if ended:
                yield ended
            under_way(sum(self._shares.values()))

    def _submit(self, job: Job, trial: Trial) -> None:
        key = f"trial-{uuid.uuid4().hex}"
        arguments = self._command, job, trial, self._cargo(trial.cell)
        future = self._client.submit(node.train, *arguments, key=key, retries=_RETRIES)
        future.add_done_callback(self._ended.put)
        self._running[key] = future, trial

    def _cargo(self, cell: Cell) -> Cargo:
        dataset = repr(cell.dataset)
        if Parcel.suits(cell) and dataset not in self._parcels:
            self._parcels[dataset] = Parcel(cell)
        if (dataset, cell.code) not in self._cargoes:
            self._cargoes[dataset, cell.code] = Cargo.of(cell, self._parcels.get(dataset))
        return self._cargoes[dataset, cell.code]

    def _collect(self) -> tuple[Trial, Result | None] | None:
        try:
            future = self._ended.get(timeout=0.1)
        except Empty:
            return None
        result: Result | None
        try:
            result = future.result(timeout=_SILENT_SECONDS)
        except TimeoutError:  # it died with its worker, and the next one may need a parcel from us
            future.add_done_callback(self._ended.put)
            return None
        except KilledWorker:
            result = None
        except node.ProcessDiedError as died:
            (result,) = died.args
        self._shares.pop(str(future.key), None)
        future.release()
        return self._running.pop(str(future.key))[1], result

    def _attend(self) -> None:
        """To what the tasks have told, or to their silence."""
        while not self._events.empty():
            _, event = self._events.get()
            if event["key"] in self._running:
                self._shares[event["key"]], self._heard = event["share"], time.monotonic()
                if event["lacks"]:
                    self._send(event["lacks"], event["worker"])
        if self._client.status != "running":
            raise ConnectionError("the connection was lost")
        if time.monotonic() - self._heard > _SILENT_SECONDS and self._ended.empty():
            self._await_workers()
            self._heard = time.monotonic()

    def _send(self, name: str, worker: str) -> None:
        """If the worker dies meanwhile, its task asks again from another."""
        if self._ask(node.has, name, workers=[worker]).get(worker, True):
            return
        parcel = next(each for each in self._parcels.values() if each.name == name)
        draft, sent = self._command.name, 0
        for chunk in parcel.chunks():
            if not self._ask(node.receive, draft, chunk, sent, workers=[worker]):
                return
            sent += len(chunk)
        if self._ask(node.keep, draft, name, workers=[worker]):
            self._say(f"Sent {sent / 1e6:,.1f} MB of windows to {worker}.")

    def _ask(
        self, function: Callable[..., Any], *arguments: object, workers: list[str] | None = None
    ) -> dict[str, Any]:
        """The answer of each worker that lives."""
        answers = self._client.run(function, *arguments, workers=workers, on_error="return")
        for worker, answer in answers.items():
            if isinstance(answer, InputError):
                raise answer
            if isinstance(answer, Exception) and not isinstance(answer, OSError):
                remedy = "install the same rffbench there, with its extra [cluster]"
                raise InputError(f"worker {worker}: {cause_of(answer)}; {remedy}")
        return {key: answer for key, answer in answers.items() if not isinstance(answer, OSError)}

    def _await_workers(self) -> None:
        if not self._client.nthreads():
            self._say(f"Waiting for a worker to join {self._address}.")
            while not self._client.nthreads():
                time.sleep(0.25)

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self._address.error(str(error)) from None
        except Exception as error:
            lost = isinstance(error, OSError | futures.CancelledError)
            lost |= self._client.status != "running"
            problem = "the scheduler stopped answering" if lost else f"failed: {cause_of(error)}"
            remedy = "the same command goes on from the finished trials"
            raise self._address.error(f"{problem}; {remedy}") from error


@contextmanager
def open_cluster(
    address: Address,
    device: str | None,
    workers: int | None,
    given: Mapping[str, object],
    say: Callable[[str], None],
) -> Iterator[Cluster]:
    hardware = {key: value for key, value in given.items() if key.startswith("hardware.")}
    command = node.Command(uuid.uuid4().hex, device, hardware)
    with ExitStack() as undo:
        # They log tracebacks of what is also raised.
        for logger in map(logging.getLogger, ("distributed", "distributed.client")):
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        client = _connect(address)
        undo.callback(_briefly, client.close)
        yield Cluster(address, client, command, workers, say)


def _connect(address: Address) -> Client:
    connect = partial(Client, address.uri, timeout=_CONNECT_SECONDS, set_as_default=False)
    try:
        return _within(_CONNECT_SECONDS + 1, connect)
    except TimeoutError:
        cause = "is this the scheduler's port, usually 8786?"
    except Exception as error:
        cause = cause_of(error)
    raise address.error(f"no Dask scheduler answers: {cause}")


def _briefly(action: Callable[[], object]) -> None:
    """Ctrl-C must not wait for a machine that has frozen. Workers do without a farewell."""
    with suppress(Exception):
        _within(_PARTING_SECONDS, action)


def _within[T](seconds: float, action: Callable[[], T]) -> T:
    """Dask's own time limits do not cover a peer that accepts a connection and says nothing."""
    outcome: futures.Future[T] = futures.Future()

    def act() -> None:
        try:
            outcome.set_result(action())
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=act, daemon=True).start()
    return outcome.result(seconds)
