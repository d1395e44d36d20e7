"""Find datasets, methods and backbones by name, and fill in their settings."""

import inspect
import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import MISSING
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from rffbench.backbones.registry import BACKBONES
from rffbench.bench.errors import InputError, unknown
from rffbench.bench.planning.budget import Budget
from rffbench.bench.planning.settings import Setting, check_keys, resolve, settings_of
from rffbench.bench.trials.spec import Component, Hardware
from rffbench.datasets.registry import DATASETS, FILES
from rffbench.methods.registry import METHODS
from rffbench.methods.training.recipe import Recipe

Given = Mapping[str, object]


def dataset_component(name: str, given: Given) -> Component:
    if name in DATASETS:
        reference, defaults = DATASETS[name], {}
    elif _exists(path := Path(name).expanduser()):
        reference, defaults = FILES, {"path": str(path.resolve())}
    elif len(path.parts) > 1 or path.suffix:
        raise InputError(f"--dataset {name}: no such file or folder")
    else:
        raise unknown("dataset or path", name, DATASETS)
    source = pkgutil.resolve_name(reference)
    check_keys((key for key in given if key.startswith("dataset.")), [("dataset", source)])
    return Component(name, reference, resolve(source, ["dataset"], given, defaults))


def method_component(name: str, given: Given, budget: Budget) -> Component:
    method = _find("method", name, METHODS)
    defaults = method.at_paper_budget if budget.windows is None else {}
    return Component(name, METHODS[name], resolve(method, ["train", name], given, defaults))


def backbone_component(name: str, given: Given) -> Component:
    backbone = _find("backbone", name, BACKBONES)
    return Component(name, BACKBONES[name], resolve(backbone, ["backbone"], given, {}))


def check_settings(given: Given, used: list[tuple[str, Component]]) -> None:
    """Each key must be a setting of a component in use, or of any method."""
    groups = [(group, pkgutil.resolve_name(component.reference)) for group, component in used]
    groups += [(name, pkgutil.resolve_name(reference)) for name, reference in METHODS.items()]
    check_keys(given, [*groups, ("train", Recipe), ("hardware", Hardware)])


def catalogue() -> Iterator[dict[str, Any]]:
    """What there is to run, with each one's settings. Methods omit the shared ones they keep."""
    kinds = {"dataset": {**DATASETS, "PATH": FILES}, "method": METHODS, "backbone": BACKBONES}
    shared = settings_of(Recipe)
    for kind, registry in kinds.items():
        for name, reference in registry.items():
            group = name if kind == "method" else kind
            yield _entry(kind, name, group, pkgutil.resolve_name(reference), omit=shared)
    yield _entry("shared", "train", "train", Recipe, omit={})
    yield _entry("shared", "hardware", "hardware", Hardware, omit={})


def _entry(
    kind: str, name: str, group: str, component: type, omit: Mapping[str, Setting]
) -> dict[str, Any]:
    settings = [
        {"key": f"{group}.{key}", "default": _text(setting.default), "help": _help(setting)}
        for key, setting in settings_of(component).items()
        if setting != omit.get(key)
    ]
    summary = (inspect.getdoc(component) or "").partition("\n")[0]
    return {"kind": kind, "name": name, "summary": summary, "settings": settings}


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return "" if value is MISSING else str(value).lower()


def _help(setting: Setting) -> str:
    options = (setting.annotation, *get_args(setting.annotation))
    choices = [c for option in options if get_origin(option) is Literal for c in get_args(option)]
    return str(setting.metadata.get("help", "")) + (f" ({', '.join(choices)})" if choices else "")


def _find(kind: str, name: str, registry: Mapping[str, str]) -> Any:
    if name not in registry:
        raise unknown(kind, name, registry)
    return pkgutil.resolve_name(registry[name])


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
