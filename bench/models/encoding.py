"""A classifier as JSON and arrays. It is made of dataclasses, tuples, arrays and networks."""

import dataclasses
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rffbench.bench.errors import InputError
from rffbench.bench.paths import user_path
from rffbench.bench.trials.references import is_file, resolve_reference

_OURS = ("rffbench.methods.", "rffbench.backbones.", "rffbench.bench.trials.strangers:")
_NETWORKS = (
    "rffbench.methods.training.network"  # not imported unless there is one, for torch's sake
)

Arrays = dict[str, NDArray[Any]]


class Encoded(NamedTuple):
    structure: Any  # JSON, which names the arrays
    arrays: Arrays


def encode(value: object) -> Encoded:
    """TypeError names a part that is none of those."""
    arrays: Arrays = {}

    def structure(part: Any, place: str) -> Any:
        if isinstance(part, np.generic):
            return structure(part.item(), place)
        if part is None or isinstance(part, bool | int | float | str):
            return part
        if isinstance(part, tuple | list):
            return [structure(each, f"{place}.{number}") for number, each in enumerate(part)]
        if isinstance(part, np.ndarray) and part.dtype.kind == "c":
            return {"complex": structure(np.stack([part.real, part.imag], axis=-1), place)}
        if isinstance(part, np.ndarray) and part.dtype.kind in "biuf":
            arrays[place] = np.array(part, order="C")
            return {"array": place}
        if _NETWORKS in sys.modules and type(part) is sys.modules[_NETWORKS].Network:
            design, shape, weights = part.to_arrays()
            named = {name: structure(array, f"{place}.{name}") for name, array in weights.items()}
            return {"network": structure(design, place), "shape": list(shape), "weights": named}
        if dataclasses.is_dataclass(part):
            names = [field.name for field in dataclasses.fields(part) if field.init]
            fields = {name: structure(getattr(part, name), f"{place}.{name}") for name in names}
            return {"class": f"{type(part).__module__}:{type(part).__name__}", "fields": fields}
        raise TypeError(f"it holds a {type(part).__name__}, which is no dataclass or array")

    return Encoded(structure(value, "parts"), arrays)


def decode(encoded: Encoded, plugins: Sequence[str]) -> Any:
    def value(part: Any) -> Any:
        match part:
            case list():
                return tuple(map(value, part))
            case {"array": name}:
                return encoded.arrays[name]
            case {"complex": pairs}:
                return value(pairs) @ np.array([1, 1j], np.complex64)
            case {"network": design, "shape": shape, "weights": weights}:
                network = resolve_reference(f"{_NETWORKS}:Network")
                arrays = {name: value(each) for name, each in weights.items()}
                return network.from_arrays(value(design), tuple(shape), arrays)
            case {"class": reference, "fields": fields}:
                return _built(
                    _trusted(reference, plugins), {k: value(v) for k, v in fields.items()}
                )
        return part

    return value(encoded.structure)


def _trusted(reference: str, plugins: Sequence[str]) -> Any:
    """A model may come from anyone, so it cannot choose the code that runs."""
    named, _, name = reference.rpartition(":")
    if reference.startswith(_OURS) and name.isidentifier() and not is_file(named):
        found = resolve_reference(reference)
        if dataclasses.is_dataclass(found) and reference.startswith(f"{found.__module__}:"):
            return found
        raise ValueError(f"{reference} is no part of a classifier")
    for plugin in plugins:
        module = plugin.rpartition(":")[0] or plugin
        source = user_path(module).resolve() if is_file(module) else module
        with suppress(AttributeError, OSError, ImportError):
            if dataclasses.is_dataclass(found := resolve_reference(f"{source}:{name}")):
                return found
    raise InputError(
        f"needs the plug-in class {name}, and loading that runs its code: "
        "if you trust it, name its file or module with --plugin"
    )


def _built(cls: Any, values: dict[str, Any]) -> Any:
    """Within each setting's bounds, or a few bytes could ask for a network of any size."""
    for field in dataclasses.fields(cls):
        most, held = field.metadata.get("le"), values.get(field.name)
        if most is not None and held is not None and held > most:
            raise ValueError(f"{field.name}={held} is over {most}")
        if field.metadata.get("only_to_train"):
            values.pop(field.name, None)
    return cls(**values)
