"""Fill in the settings of datasets, methods and backbones."""

from collections.abc import Iterable, Mapping

from rffbench.bench.errors import InputError
from rffbench.bench.paths import user_path
from rffbench.bench.planning.budget import Budget
from rffbench.bench.planning.loading import load
from rffbench.bench.planning.lookup import BUILT_IN, Kind, find
from rffbench.bench.planning.settings import check_keys, resolve
from rffbench.bench.trials.spec import Component, Hardware
from rffbench.datasets.registry import FILES
from rffbench.datasets.types import Signal
from rffbench.methods.training.recipe import Recipe

Given = Mapping[str, object]


def dataset_component(name: str, given: Given, budget: Budget) -> Component:
    name, reference, source = find("dataset", name)
    if reference == FILES:
        if "dataset.path" in given:
            raise InputError(f"dataset.path: --dataset {name} is a path already")
        given = {**given, "dataset.path": name}
    settings = resolve(source, ["dataset"], given, _scaled_down(source, budget))
    if settings.get("path"):
        settings["path"] = str(user_path(settings["path"]).resolve())
    return _checked(Component(name, reference, settings))


def method_component(name: str, given: Given, budget: Budget) -> Component:
    name, reference, method = find("method", name)
    defaults = method.at_paper_budget if budget.windows is None else {}
    settings = resolve(method, ["train", name], given, defaults)
    return _checked(Component(name, reference, settings))


def backbone_component(name: str, given: Given, budget: Budget) -> Component:
    name, reference, backbone = find("backbone", name)
    settings = resolve(backbone, ["backbone"], given, _scaled_down(backbone, budget))
    return _checked(Component(name, reference, settings))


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


def check_settings(given: Given, named: Iterable[tuple[Kind, str]]) -> None:
    """Each key must be a setting of something named, or of a built-in method or backbone."""
    kinds: tuple[Kind, ...] = ("method", "backbone")
    groups = [("train", Recipe), ("hardware", Hardware)]
    built_in = [(kind, name) for kind in kinds for name in BUILT_IN[kind]]
    for kind, name in [*built_in, *named]:
        name, _, component = find(kind, name)
        groups.append((name if kind == "method" else kind, component))
    check_keys(given, groups)


def _scaled_down(component: type, budget: Budget) -> dict[str, object]:
    return dict(getattr(component, "scaled_down", {}).get(budget.size, {}))


def _checked(component: Component) -> Component:
    """A component refuses settings that do not go together by raising ValueError."""
    try:
        component.build()
    except ValueError as error:
        raise InputError(str(error)) from error
    return component
