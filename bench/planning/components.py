"""Fill in the settings of datasets, methods and backbones."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from rffbench.bench.errors import InputError
from rffbench.bench.paths import user_path
from rffbench.bench.planning.budget import Budget
from rffbench.bench.planning.loading import load
from rffbench.bench.planning.lookup import BUILT_IN, Kind, find
from rffbench.bench.planning.settings import check_keys, resolve
from rffbench.bench.trials.scenario import Scenario
from rffbench.bench.trials.spec import Cell, Component, Hardware
from rffbench.datasets.registry import FILES
from rffbench.datasets.types import Signal
from rffbench.methods.registry import RECIPE

Given = Mapping[str, object]


def dataset_component(name: str, given: Given, budget: Budget, cache: Path | None) -> Component:
    name, reference, source = find("dataset", name)
    if reference == FILES:
        if "dataset.path" in given:
            raise InputError(f"dataset.path: --dataset {name} is a path already")
        given = {**given, "dataset.path": name}
    settings = resolve(source, ["dataset"], given, _budget_defaults(source, budget))
    if "cache" in settings:
        settings["cache"] = settings["cache"] or cache
    for place in filter(settings.get, ("path", "cache")):
        settings[place] = str(user_path(settings[place]).resolve())
    return _checked(Component(name, reference, settings))


def method_component(name: str, given: Given, budget: Budget) -> Component:
    name, reference, method = find("method", name)
    settings = resolve(method, ["train", name], given, _budget_defaults(method, budget))
    return _checked(Component(name, reference, settings))


def backbone_component(name: str, given: Given, budget: Budget) -> Component:
    name, reference, backbone = find("backbone", name)
    settings = resolve(backbone, ["backbone"], given, _budget_defaults(backbone, budget))
    return _checked(Component(name, reference, settings))


def changed_settings(cell: Cell, budget: Budget) -> dict[str, Any]:
    """Those that are not at their defaults: what `--set` must say to give this cell."""
    groups = {"dataset": cell.dataset, cell.method.name: cell.method, "backbone": cell.backbone}
    changed: dict[str, Any] = {}
    for group, component in groups.items():
        if component:
            loaded = load(component.reference)
            defaults = {field.name: field.default for field in fields(loaded)}
            defaults |= _budget_defaults(loaded, budget)
            changed |= {
                f"{group}.{name}": value
                for name, value in component.settings.items()
                if value != defaults.get(name, value)
            }
    usual = asdict(Scenario())
    changed |= {f"scenario.{k}": v for k, v in asdict(cell.scenario).items() if v != usual[k]}
    if cell.dataset.reference == FILES:
        del changed["dataset.path"]  # `--dataset` says it
    return {key: value for key, value in changed.items() if key in cell.settings}


def is_built_in(component: Component) -> bool:
    return component.reference in (FILES, *(r for kind in BUILT_IN.values() for r in kind.values()))


def reductions(backbone: Component, budget: Budget) -> list[str]:
    """A note for each setting that the budget scaled down."""
    return [
        f"This budget scales the network down to {name} {value}."
        for name, value in _budget_defaults(load(backbone.reference), budget).items()
        if backbone.settings[name] == value
    ]


def misfit(backbone: Component, signal: Signal) -> str | None:
    if signal.kind not in backbone.build().kinds:
        return f"{backbone.name} does not take a {signal.kind}"
    return None


def check_settings(given: Given, named: Iterable[tuple[Kind, str]]) -> None:
    """Each key must be a setting of something named, or of a built-in method or backbone."""
    if not given:
        return  # and torch is not imported for nothing
    kinds: tuple[Kind, ...] = ("method", "backbone")
    groups = [("train", load(RECIPE)), ("scenario", Scenario), ("hardware", Hardware)]
    built_in = [(kind, name) for kind in kinds for name in BUILT_IN[kind]]
    for kind, name in [*built_in, *named]:
        name, _, component = find(kind, name)
        groups.append((name if kind == "method" else kind, component))
    check_keys(given, groups)


def _budget_defaults(component: type, budget: Budget) -> dict[str, object]:
    if budget.windows is None:
        return dict(getattr(component, "at_paper_budget", {}))
    return dict(getattr(component, "scaled_down", {}).get(budget.size, {}))


def _checked(component: Component) -> Component:
    """A component refuses settings that do not go together by raising ValueError."""
    try:
        component.build()
    except ValueError as error:
        raise InputError(str(error)) from error
    return component
