"""Who trains: this machine's processes, or a cluster's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Protocol

from rffbench.bench.addresses import Address
from rffbench.bench.planning.machine import Machine, choose_machine
from rffbench.bench.trials.fitting import Job
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.spec import Trial
from rffbench.bench.workers.pool import Pool


class Workforce(Protocol):
    machine: Machine

    def run(
        self, trials: Sequence[Trial], under_way: Callable[[float], None] = ..., job: Job = ...
    ) -> Iterator[tuple[Trial, Result]]:
        """Yield results as they come. `under_way` hears the running trials' summed progress."""

    def close(self) -> None:
        """End what `run` started. The caller does, so that no trial outlasts a store's lock."""


@contextmanager
def open_workforce(
    cluster: str | None,
    device: str | None,
    workers: int | None,
    given: Mapping[str, object],
    say: Callable[[str], None],
) -> Iterator[Workforce]:
    if cluster is None:
        yield Pool(choose_machine(device, workers, given), say)
        return
    choose_machine("cpu", workers, given)  # faults in these are not the cluster's
    address = Address("--cluster", cluster.strip())
    if not address.uri:
        raise address.error("should be a Dask scheduler's address, as tcp://HOST:8786")
    if not find_spec("distributed"):
        raise address.error('needs Dask: in the clone, pip install ".[cluster]"')
    from rffbench.bench.workers.cluster import open_cluster

    with open_cluster(address, device, workers, given, say) as opened:
        yield opened
