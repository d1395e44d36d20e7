"""The Python API: `rffbench.bench.run(...)`. The command line only parses and calls it."""

from importlib import import_module
from typing import TYPE_CHECKING

from rffbench.bench.errors import InputError

if TYPE_CHECKING:
    from rffbench.bench.api import components, run, ui

__all__ = ["InputError", "components", "run", "ui"]


def __getattr__(name: str) -> object:
    # Workers and `--help` import this package too, and must not pay for the API's libraries.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("rffbench.bench.api"), name)
