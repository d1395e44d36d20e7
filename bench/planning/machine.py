"""Choose the devices, the precision and the number of workers."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import loky
import psutil
import torch

from rffbench.bench.errors import InputError, unknown
from rffbench.bench.planning.settings import resolve
from rffbench.bench.trials.spec import Hardware

_MOST_WORKERS = 1024
_WORKER_BYTES = 10**9  # of the host's memory; a pool that still runs out takes fewer at once
_ON_A_GPU, _ON_A_CORE = 16, 4  # trials at once: what fills a large GPU, and what one core can feed
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@dataclass(frozen=True)
class Machine:
    kind: str  # "cpu", "cuda" or "mps"
    precision: str  # by default, the fastest that its devices have natively
    threads: int  # of each worker
    workers: list[str]  # the device of each trial that runs at once
    processes: int = _MOST_WORKERS  # at most; on a GPU, several trials may share one

    def hardware(self, given: Mapping[str, object]) -> Hardware:
        return _hardware(given, self.precision)


def choose_machine(device: str | None, workers: int | None, given: Mapping[str, object]) -> Machine:
    """By default: several trials on each GPU, or without a GPU, one on each core."""
    devices = _devices(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    kind = torch.device(devices[0]).type
    precision = "bfloat16" if all(map(has_native_bfloat16, devices)) else "float32"
    hardware = _hardware(given, precision)
    fitting = min(loky.cpu_count() // hardware.threads, _memory() // _WORKER_BYTES)
    processes = workers or max(len(devices), fitting)
    if workers is None:
        on_gpus = min(_ON_A_GPU * len(devices), _ON_A_CORE * processes)
        workers = {"cpu": processes, "cuda": on_gpus}.get(kind, 1)
    if not 1 <= workers <= _MOST_WORKERS:
        raise InputError(f"--workers {workers}: should be from 1 to {_MOST_WORKERS}")
    places = [devices[worker % len(devices)] for worker in range(workers)]
    return Machine(kind, hardware.precision, hardware.threads, places, processes)


def _hardware(given: Mapping[str, object], precision: str) -> Hardware:
    return Hardware(**resolve(Hardware, ["hardware"], given, {"precision": precision}))


def _memory() -> int:
    limits: list[int] = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no container, or "max"
            limits.append(int(Path(path).read_text()))
    return min(limits)


def has_native_bfloat16(device: str) -> bool:
    """Emulated bfloat16 raises no error, and is ten times slower than float32."""
    if device == "cpu":
        return any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
    return device != "mps" and torch.cuda.get_device_capability(device) >= (8, 0)


def _devices(name: str) -> list[str]:
    if name == "mps" and not torch.backends.mps.is_available():
        raise InputError("--device mps: there is no Apple GPU that torch can use; try --device cpu")
    if name in ("cpu", "mps"):
        return [name]
    if not re.fullmatch(r"cuda(:\d+)?", name):
        raise InputError(f"--device {name}: should be cpu, cuda, cuda:N or mps")
    if not torch.cuda.is_available():
        cause = "no GPU is visible" if torch.version.cuda else "this build of torch has no CUDA"
        raise InputError(f"--device {name}: no GPU can be used, as {cause}; try --device cpu")
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name not in ("cuda", *gpus):
        raise unknown("--device", name, gpus)
    return gpus if name == "cuda" else [name]
