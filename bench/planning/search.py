"""Give a cell the search that tunes it."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError

from rffbench.bench.errors import InputError, first_problem, unknown
from rffbench.bench.planning.loading import load
from rffbench.bench.planning.lookup import BUILT_IN
from rffbench.bench.planning.rows import ResolvedRow
from rffbench.bench.planning.settings import Setting, settings_of
from rffbench.bench.trials.spec import FIRST_TUNING_SEED, Cell
from rffbench.methods.registry import RECIPE
from rffbench.sweeps.experiment import MOST_TRIALS, Experiment
from rffbench.sweeps.space import Dimension, Search, Space

_LARGEST_GRID = 10**6


def tuning_seeds(count: int) -> range:
    return range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + count)


def search_for(cell: Cell, given: Mapping[str, object], experiment: Experiment) -> Search | None:
    """An experiment's space replaces the method's own, if any of it applies. What was set stays."""
    if not experiment.tunes:
        return None
    if experiment.trials == "all" and experiment.sampler != "grid":
        raise InputError("--trials all: is the whole grid, so it needs --sampler grid")
    method = cell.method
    settings = _settings(method.name, load(method.reference))
    if cell.backbone:
        settings |= _settings("backbone", load(cell.backbone.reference))
    stated = {k: v for k, v in for_method(experiment.space, method.name).items() if k in settings}
    space = {
        key: _typed(key, dimension, settings[key])
        for key, dimension in sorted((stated or _own_space(cell, settings)).items())
        if key not in for_method(given, method.name)
    }
    search = Search(
        space=space,
        defaults={key: cell.settings[key] for key in space},
        sampler=experiment.sampler,
        seeds=experiment.tuning_seeds,
        prune=experiment.prune,
        trials=None if experiment.trials == "all" else experiment.trials,
    )
    most = _LARGEST_GRID if search.trials else MOST_TRIALS
    if search.sampler == "grid" and search.grid_size > most:
        raise InputError(
            f"space: the grid of {method.name} has {search.grid_size:,} points, "
            f"and the limit is {most:,}"
        )
    return search


def for_method(settings: Mapping[str, Any], method: str) -> dict[str, Any]:
    """With `train.*` under the method's name, where its own keys win."""
    shared = {k: v for k, v in settings.items() if k.startswith("train.")}
    own = {k: v for k, v in settings.items() if k not in shared}
    return {k.replace("train", method, 1): v for k, v in shared.items()} | own


def check_space(space: Space, rows: list[ResolvedRow]) -> None:
    """Also where nothing is tuned, and of methods that an option has left out."""
    if not space:
        return
    named = {name: load(reference) for name, reference in BUILT_IN["method"].items()}
    named |= {method.name: load(method.reference) for row in rows for method in row.methods}
    groups = [("train", load(RECIPE)), *named.items()]
    groups += [("backbone", load(each.reference)) for row in rows for each in row.backbones]
    valid = {key: setting for group in groups for key, setting in _settings(*group).items()}
    for key, dimension in space.items():
        if key.startswith(("dataset.", "hardware.", "scenario.")):
            raise InputError(f"space.{key}: only a method's and a backbone's settings are tuned")
        if key not in valid:
            raise InputError(f"space: {unknown('setting', key, sorted(valid))}")
        _typed(key, dimension, valid[key])


def dimension_problem(place: Sequence[object], problem: Mapping[str, Any], cause: str) -> str:
    """Pydantic's objection to a space, beginning with the key."""
    if problem["type"] == "extra_forbidden":
        cause = str(unknown("key", str(place[1]), ["low", "high", "log", "points"]))
    elif len(place) > 1:
        cause = f"{place[1]} = {problem['input']!r}: {cause}"
    return f"{place[0]}: {cause}"


def _settings(group: str, component: type) -> dict[str, Setting]:
    return {f"{group}.{name}": setting for name, setting in settings_of(component).items()}


def _own_space(cell: Cell, settings: Mapping[str, Setting]) -> Space:
    name, reference = cell.method.name, cell.method.reference
    declared = {f"{name}.{key}": v for key, v in getattr(load(reference), "space", {}).items()}
    for key in declared.keys() - settings.keys():
        raise InputError(f"{reference}: its space has an {unknown('setting', key, settings)}")
    try:
        return TypeAdapter(Space).validate_python(declared)
    except ValidationError as error:
        problem, cause = first_problem(error)
        raise InputError(
            f"{reference}: space.{dimension_problem(problem['loc'], problem, cause)}"
        ) from None


def _typed(key: str, dimension: Dimension, setting: Setting) -> Dimension:
    """With values of the setting's own type, and within its bounds."""
    key = f"space.{key}"
    if dimension.choices:
        choices = dict.fromkeys(setting.parse(key, value) for value in dimension.choices)
        return dimension.model_copy(update={"choices": list(choices)})
    ends = {"low": setting.parse(key, dimension.low), "high": setting.parse(key, dimension.high)}
    if type(ends["low"]) not in (int, float):
        raise InputError(f"{key}: is no number, so give a list of its values")
    return dimension.model_copy(update=ends)
