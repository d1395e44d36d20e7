"""From an experiment file and the options of `run` to a checked experiment."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from rffbench.bench.errors import InputError, first_problem
from rffbench.bench.planning.experiment_file import read_experiment
from rffbench.sweeps.experiment import Experiment

Name = str | os.PathLike[str] | None  # of an experiment


def experiment_from(options: Mapping[str, Any], name: Name = None) -> Experiment:
    """The options override the named experiment. One that is None was not given."""
    stated = {key: value for key, value in options.items() if value is not None}
    try:
        given = Experiment(**stated)
    except ValidationError as error:
        problem, cause = first_problem(error)
        if not problem["loc"]:
            raise InputError(f"--{cause}") from None
        option = problem["loc"][0].replace("_", "-")
        value = problem["input"]
        typed = " ".join(map(str, value)) if isinstance(value, list) else value
        raise InputError(f"--{option} {typed}: {cause}") from None
    return given if name is None else read_experiment(os.fspath(name)).overridden_by(given)


def request_for(name: Name, options: Mapping[str, Any]) -> dict[str, Any]:
    """A command's experiment and options as plain data, in the form that the command line takes."""
    given = experiment_from(options)
    request = given.model_dump(mode="json", exclude_unset=True)
    if given.counts:
        request["counts"] = [f"{labels}+{unlabeled}" for labels, unlabeled in given.counts]
    return {"experiment": name and os.fspath(name), **request}


def assignments(given: Mapping[str, object] | Iterable[str] | str) -> dict[str, Any]:
    """A mapping as it is, or `KEY=VALUE` texts as one."""
    if isinstance(given, Mapping):
        return dict(given)
    parsed = {}
    for text in [given] if isinstance(given, str) else given:
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--set {text}: write it as KEY=VALUE")
        parsed[key.strip()] = value.strip()
    return parsed
