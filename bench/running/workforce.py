"""Who trains: this machine's processes, or a cluster's."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING

from rffbench.bench.addresses import Address
from rffbench.bench.planning.machine import Machine, choose_machine
from rffbench.bench.workers.pool import Pool

if TYPE_CHECKING:
    from rffbench.bench.workers.cluster import Cluster


@dataclass(frozen=True)
class Workforce:
    machine: Machine
    pool: "Pool | Cluster"  # whoever gives it trials closes it


@contextmanager
def open_workforce(
    cluster: str | None,
    device: str | None,
    workers: int | None,
    given: Mapping[str, object],
    say: Callable[[str], None],
) -> Iterator[Workforce]:
    if cluster is None:
        machine = choose_machine(device, workers, given)
        yield Workforce(machine, Pool(machine, say))
        return
    choose_machine("cpu", workers, given)  # faults in these are not the cluster's
    address = Address("--cluster", cluster.strip())
    if not address.uri:
        raise address.error("should be a Dask scheduler's address, as tcp://HOST:8786")
    if not find_spec("distributed"):
        raise address.error('needs Dask: in the clone, pip install ".[cluster]"')
    from rffbench.bench.workers.cluster import open_cluster

    with open_cluster(address, device, workers, given, say) as opened:
        yield Workforce(opened.machine, opened)
