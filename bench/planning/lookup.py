"""Find a dataset, method or backbone: built in, from an entry point, or in a user's file."""

import re
import traceback
from importlib.metadata import entry_points
from typing import Any, Literal

from rffbench.backbones.registry import BACKBONES
from rffbench.bench.errors import InputError, unknown
from rffbench.bench.paths import user_path
from rffbench.bench.planning.loading import load
from rffbench.bench.trials.oracle import ORACLE
from rffbench.datasets.readers.recording import readable
from rffbench.datasets.registry import DATASETS, FILES
from rffbench.methods.registry import METHODS

Kind = Literal["dataset", "method", "backbone"]

BUILT_IN: dict[Kind, dict[str, str]] = {
    "dataset": DATASETS,
    "method": METHODS,
    "backbone": BACKBONES,
}
_NEEDS = {"dataset": ["open"], "method": ["fit", "objection"], "backbone": ["build", "kinds"]}


def registered(kind: Kind) -> dict[str, str]:
    """Names and their references. An entry point cannot replace a built-in one."""
    installed = {point.name: point.value for point in entry_points(group=f"rffbench.{kind}s")}
    ours = BUILT_IN[kind] | (ORACLE if kind == "method" else {})
    return ours | installed | ours


def names_a_file(name: str) -> bool:
    return re.fullmatch(r".+\.py:\w+", name) is not None


def find(kind: Kind, name: str) -> tuple[str, str, Any]:
    """Its name in tables and settings, its reference, and its class."""
    if name in BUILT_IN[kind]:
        return name, BUILT_IN[kind][name], load(BUILT_IN[kind][name])
    if names_a_file(name):
        file, _, name = name.rpartition(":")
        reference = f"{user_path(file).resolve()}:{name}"
    elif name.endswith(".py"):
        raise InputError(f"--{kind} {name}: name the class too, as {name}:Name")
    elif name in (known := registered(kind)):
        reference = known[name]
    elif kind == "dataset":
        _check_path(name)
        return name, FILES, load(FILES)
    else:
        raise unknown(kind, name, known)
    return name, reference, _plug_in(kind, reference)


def _plug_in(kind: Kind, reference: str) -> Any:
    try:
        found = load(reference)
    except Exception as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        place = f" (line {last.lineno})" if reference.startswith(last.filename) else ""
        raise InputError(
            f"{reference}: cannot be loaded: {type(error).__name__}: {error}{place}"
        ) from error
    # `is_dataclass` would accept a subclass that forgot the decorator, and lose its settings.
    if "__dataclass_fields__" not in vars(found):
        raise InputError(f"{reference}: needs @dataclass(frozen=True, kw_only=True)")
    missing = [name for name in _NEEDS[kind] if not hasattr(found, name)]
    if missing := missing or sorted(getattr(found, "__abstractmethods__", ())):
        raise InputError(f"{reference}: is no {kind}, as it has no {' and no '.join(missing)}")
    return found


def _check_path(name: str) -> None:
    path = user_path(name)
    with readable(path):
        if path.exists():
            return
    if len(path.parts) > 1 or path.suffix:
        raise InputError(f"--dataset {name}: no such file or folder")
    raise unknown("dataset or path", name, registered("dataset"))
