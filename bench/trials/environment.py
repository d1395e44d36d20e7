"""Set a process up for a trial, and describe where it ran."""

import os
import platform
import random
from importlib.metadata import version

import numpy as np
import torch

from rffbench.bench.trials.spec import Trial


def prepare(trial: Trial, device: str) -> None:
    """Nothing that an earlier trial did in this process may reach this one."""
    torch.set_num_threads(trial.cell.hardware.threads)
    # Denormal numbers, as in the gradients of a confident network, slow a CPU many times over.
    torch.set_flush_denormal(True)
    if trial.cell.device == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True, warn_only=True)
        # That mode would also fill each new tensor with NaN, which only finds faults.
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
        torch.backends.cudnn.allow_tf32 = False  # float32 must mean float32
        torch.cuda.set_device(device)
        if torch.cuda.current_stream() == torch.cuda.default_stream():  # it cannot be recorded
            torch.cuda.set_stream(torch.cuda.Stream())
    torch.manual_seed(trial.seed)
    # For methods, and libraries under them, that draw on the other global generators.
    random.seed(trial.seed)
    np.random.seed(trial.seed)  # noqa: NPY002


def describe(device: str) -> dict[str, str]:
    described = {f"version.{name}": version(name) for name in ("numpy", "scipy", "rffbench")}
    described["version.torch"] = str(torch.__version__)
    described["version.python"] = platform.python_version()
    described["hardware.platform"] = platform.platform()
    described["hardware.cpu"] = str(torch.cpu.get_capabilities().get("cpu_name"))
    described["hardware.instructions"] = torch.backends.cpu.get_cpu_capability()
    if device.startswith("cuda"):
        described["hardware.gpu"] = torch.cuda.get_device_name(device)
        described["version.cuda"] = str(torch.version.cuda)
    return described
