"""The Python API: `rffbench.bench.run(...)`. The command line only parses and calls it."""

from importlib import import_module
from typing import TYPE_CHECKING

from rffbench.bench.errors import InputError, TrainingError

if TYPE_CHECKING:
    from rffbench.bench.api.asking import export, identify
    from rffbench.bench.api.captures import Captures
    from rffbench.bench.api.catalogue import components
    from rffbench.bench.api.fitting import fit
    from rffbench.bench.api.inspecting import inspect
    from rffbench.bench.api.reading import report, ui
    from rffbench.bench.api.timing import speed
    from rffbench.bench.api.training import dry_run, run, sweep, verify

__all__ = [
    "Captures",
    "InputError",
    "TrainingError",
    "components",
    "dry_run",
    "export",
    "fit",
    "identify",
    "inspect",
    "report",
    "run",
    "speed",
    "sweep",
    "ui",
    "verify",
]

_HOMES = {
    "asking": ("export", "identify"),
    "captures": ("Captures",),
    "catalogue": ("components",),
    "fitting": ("fit",),
    "inspecting": ("inspect",),
    "reading": ("report", "ui"),
    "timing": ("speed",),
    "training": ("dry_run", "run", "sweep", "verify"),
}


def __getattr__(name: str) -> object:
    # Workers and `--help` import this package too, and no command should pay for another's imports.
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"rffbench.bench.api.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
