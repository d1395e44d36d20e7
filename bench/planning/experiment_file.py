"""Read an experiment from a TOML file, or a built-in one by its name."""

import tomllib
from pathlib import Path

from pydantic import BaseModel, ValidationError

from rffbench.bench.errors import InputError, first_problem, unknown
from rffbench.bench.paths import user_path
from rffbench.bench.planning.lookup import names_a_file, registered
from rffbench.bench.planning.search import dimension_problem
from rffbench.sweeps.experiment import Cells, Experiment, Published, Row
from rffbench.sweeps.registry import EXPERIMENTS

_MOST_BYTES = 2**20


def read_experiment(name: str) -> Experiment:
    path = EXPERIMENTS.get(name) or user_path(name)
    try:
        if not path.suffix and len(path.parts) <= 1 and not path.is_file():
            raise unknown("experiment", name, EXPERIMENTS)
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"{path}: is over {_MOST_BYTES:,} bytes, so it is no experiment file")
        experiment = Experiment.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError(f"{path}: is not TOML in UTF-8: {error}") from error
    except ValidationError as error:
        raise InputError(f"{path}: {_describe(error)}") from None
    if not experiment.model_fields_set:
        raise InputError(f"{path}: is empty")
    rows = [_anchored(row, path.parent) for row in experiment.rows]
    return _anchored(experiment, path.parent).model_copy(update={"rows": rows})


def _describe(error: ValidationError) -> str:
    problem, cause = first_problem(error)
    if not problem["loc"]:
        return cause
    key, *inner = problem["loc"]
    if key == "space" and inner:
        return f"space.{dimension_problem(inner, problem, cause)}"
    model: type[BaseModel] = Experiment
    place = ""
    if key in ("rows", "published") and len(inner) > 1:
        model, place = (Row if key == "rows" else Published), f"entry {inner[0] + 1} of {key}: "
        key = inner[1]
    elif key == "rows" and inner:
        return f"entry {inner[0] + 1} of rows: {cause}"
    if problem["type"] == "extra_forbidden":
        return f"{place}{unknown('key', key, model.model_fields)}"
    if problem["type"] == "missing":
        return f"{place}{key} is missing"
    return f"{place}{key} = {problem['input']!r}: {cause}"


def _anchored[C: Cells](cells: C, folder: Path) -> C:
    """A path in a file is relative to that file."""

    def beside(path: object) -> str:
        return str(folder / user_path(str(path)))

    if cells.dataset not in registered("dataset"):
        cells = cells.model_copy(update={"dataset": beside(cells.dataset)})
    for key in ("method", "backbone"):
        if names := getattr(cells, key):
            anchored = [beside(name) if names_a_file(name) else name for name in names]
            cells = cells.model_copy(update={key: anchored})
    if "dataset.path" in cells.set:
        settings = cells.set | {"dataset.path": beside(cells.set["dataset.path"])}
        cells = cells.model_copy(update={"set": settings})
    return cells
