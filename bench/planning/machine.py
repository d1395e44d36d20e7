"""Choose the devices, the precision and the number of workers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import loky
import torch

from rffbench.bench.errors import InputError, unknown
from rffbench.bench.planning.settings import resolve
from rffbench.bench.trials.spec import Hardware

_MOST_WORKERS = 1024


@dataclass(frozen=True)
class Machine:
    kind: str  # "cpu" or "cuda"
    precision: str  # by default, the fastest that its devices have natively
    threads: int  # of each worker
    workers: list[str]  # the device of each

    def hardware(self, given: Mapping[str, object]) -> Hardware:
        return _hardware(given, self.precision)


def choose_machine(device: str | None, workers: int | None, given: Mapping[str, object]) -> Machine:
    """By default: a worker on each GPU, or without one, a single-threaded worker on each core."""
    devices = _devices(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    kind = torch.device(devices[0]).type
    precision = "bfloat16" if all(map(has_native_bfloat16, devices)) else "float32"
    hardware = _hardware(given, precision)
    if workers is None:
        workers = len(devices) if kind == "cuda" else max(1, loky.cpu_count() // hardware.threads)
    if not 1 <= workers <= _MOST_WORKERS:
        raise InputError(f"--workers {workers}: should be from 1 to {_MOST_WORKERS}")
    places = [devices[worker % len(devices)] for worker in range(workers)]
    return Machine(kind, hardware.precision, hardware.threads, places)


def _hardware(given: Mapping[str, object], precision: str) -> Hardware:
    return Hardware(**resolve(Hardware, ["hardware"], given, {"precision": precision}))


def has_native_bfloat16(device: str) -> bool:
    """Emulated bfloat16 raises no error, and is ten times slower than float32."""
    if device == "cpu":
        return any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
    return torch.cuda.get_device_capability(device) >= (8, 0)


def _devices(name: str) -> list[str]:
    if name == "cpu":
        return [name]
    if not re.fullmatch(r"cuda(:\d+)?", name):
        raise InputError(f"--device {name}: should be cpu, cuda or cuda:N")
    if not torch.cuda.is_available():
        cause = "no GPU is visible" if torch.version.cuda else "this build of torch has no CUDA"
        raise InputError(f"--device {name}: no GPU can be used, as {cause}; try --device cpu")
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name not in ("cuda", *gpus):
        raise unknown("--device", name, gpus)
    return gpus if name == "cuda" else [name]
