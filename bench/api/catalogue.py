"""What `bench list` shows."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import MISSING
from typing import Any

import polars as pl

from rffbench.bench.errors import InputError
from rffbench.bench.planning.experiment_file import read_experiment
from rffbench.bench.planning.loading import load
from rffbench.bench.planning.lookup import BUILT_IN, find, registered
from rffbench.bench.planning.settings import Setting, settings_of
from rffbench.bench.trials.scenario import Scenario
from rffbench.bench.trials.spec import Hardware
from rffbench.datasets.registry import FILES
from rffbench.methods.training.recipe import Recipe
from rffbench.sweeps.experiment import Cells
from rffbench.sweeps.registry import EXPERIMENTS

_STATED = {*Cells.model_fields, "budget", "seeds", "trials", "sampler"}


def components() -> pl.DataFrame:
    """The datasets, methods, backbones and experiments, with their settings."""
    return pl.DataFrame(list(_catalogue()))


def _catalogue() -> Iterator[dict[str, Any]]:
    """Methods omit the shared settings that they neither change nor tune."""
    shared = settings_of(Recipe)
    for kind in BUILT_IN:
        for name in registered(kind):
            try:
                _, _, component = find(kind, name)
            except InputError as error:  # one broken plug-in must not hide the rest
                yield {"kind": kind, "name": name, "summary": str(error), "settings": []}
            else:
                yield _entry(kind, name, name if kind == "method" else kind, component, shared)
        if kind == "dataset":
            yield _entry(kind, "PATH", kind, load(FILES), omit={})
    for name in EXPERIMENTS:
        experiment = read_experiment(name)
        options = experiment.model_dump(include=_STATED, exclude_unset=True)
        options |= (
            {"counts": [f"{m}+{n}" for m, n in experiment.counts]} if experiment.counts else {}
        )
        stated = [
            {"key": key, "default": _text(value), "help": "", "space": ""}
            for key, value in options.items()
        ]
        yield {
            "kind": "experiment",
            "name": name,
            "summary": experiment.summary,
            "settings": stated,
        }
    yield _entry("shared", "train", "train", Recipe, omit={})
    yield _entry("shared", "scenario", "scenario", Scenario, omit={})
    yield _entry("shared", "hardware", "hardware", Hardware, omit={})


def _entry(
    kind: str, name: str, group: str, component: type, omit: Mapping[str, Setting]
) -> dict[str, Any]:
    space = getattr(component, "space", {})
    settings = [
        {"key": f"{group}.{key}", "default": _text(setting.default), "help": _help(setting)}
        | {"space": _range(space.get(key, ""))}
        for key, setting in settings_of(component).items()
        if setting != omit.get(key) or key in space
    ]
    summary = (inspect.getdoc(component) or "").partition("\n")[0]
    return {"kind": kind, "name": name, "summary": summary, "settings": settings}


def _text(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(_text, value))
    if isinstance(value, float):
        return f"{value:g}"
    return "" if value is MISSING else str(value).lower()


def _range(values: object) -> str:
    if not isinstance(values, Mapping):
        return _text(values)
    ends = " to ".join(_text(values.get(end)) for end in ("low", "high"))
    return f"{ends}, log" if values.get("log") else ends


def _help(setting: Setting) -> str:
    choices = f" ({', '.join(setting.choices)})" if setting.choices else ""
    return str(setting.metadata.get("help", "")) + choices
