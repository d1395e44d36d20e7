"""Find datasets, methods and backbones by name, and fill in their settings."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rffbench.backbones.registry import BACKBONES
from rffbench.bench.errors import InputError, unknown
from rffbench.bench.paths import user_path
from rffbench.bench.planning.budget import Budget
from rffbench.bench.planning.loading import load
from rffbench.bench.planning.settings import check_keys, resolve
from rffbench.bench.trials.spec import Component, Hardware
from rffbench.datasets.registry import DATASETS, FILES
from rffbench.datasets.types import Signal
from rffbench.methods.registry import METHODS
from rffbench.methods.training.recipe import Recipe

Given = Mapping[str, object]


def dataset_component(name: str, given: Given, budget: Budget) -> Component:
    reference = _dataset_reference(name)
    source = load(reference)
    if reference == FILES:
        if "dataset.path" in given:
            raise InputError(f"dataset.path: --dataset {name} is a path already")
        given = {**given, "dataset.path": name}
    settings = resolve(source, ["dataset"], given, _scaled_down(source, budget))
    if "path" in settings:
        settings["path"] = str(user_path(settings["path"]).resolve())
    return _checked(Component(name, reference, settings))


def method_component(name: str, given: Given, budget: Budget) -> Component:
    method = _find("method", name, METHODS)
    defaults = method.at_paper_budget if budget.windows is None else {}
    settings = resolve(method, ["train", name], given, defaults)
    return _checked(Component(name, METHODS[name], settings))


def backbone_component(name: str, given: Given, budget: Budget) -> Component:
    backbone = _find("backbone", name, BACKBONES)
    settings = resolve(backbone, ["backbone"], given, _scaled_down(backbone, budget))
    return _checked(Component(name, BACKBONES[name], settings))


def reductions(backbone: Component, budget: Budget) -> list[str]:
    """A note for each setting that the budget scaled down."""
    return [
        f"This budget scales the network down to {name} {value}."
        for name, value in _scaled_down(load(backbone.reference), budget).items()
        if backbone.settings[name] == value
    ]


def misfit(backbone: Component, signal: Signal) -> str | None:
    if signal.kind not in backbone.build().kinds:
        return f"{backbone.name} does not take a {signal.kind}"
    return None


def check_settings(given: Given, datasets: Iterable[str]) -> None:
    """Each key must be a setting of one of these datasets, or of any method or backbone."""
    references = [("dataset", _dataset_reference(name)) for name in datasets]
    references += [*METHODS.items(), *(("backbone", backbone) for backbone in BACKBONES.values())]
    groups = [(group, load(reference)) for group, reference in references]
    check_keys(given, [*groups, ("train", Recipe), ("hardware", Hardware)])


def _scaled_down(component: type, budget: Budget) -> dict[str, object]:
    return dict(getattr(component, "scaled_down", {}).get(budget.size, {}))


def _checked(component: Component) -> Component:
    """A component refuses settings that do not go together by raising ValueError."""
    try:
        component.build()
    except ValueError as error:
        raise InputError(str(error)) from error
    return component


def _dataset_reference(name: str) -> str:
    path = user_path(name)
    if name in DATASETS:
        return DATASETS[name]
    if _exists(path):
        return FILES
    if len(path.parts) > 1 or path.suffix:
        raise InputError(f"--dataset {name}: no such file or folder")
    raise unknown("dataset or path", name, DATASETS)


def _find(kind: str, name: str, registry: Mapping[str, str]) -> Any:
    if name not in registry:
        raise unknown(kind, name, registry)
    return load(registry[name])


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
