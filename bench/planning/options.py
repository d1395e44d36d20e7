"""From an experiment file and the options of `run` to a checked experiment."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from rffbench.bench.errors import InputError, first_problem
from rffbench.bench.planning.experiment_file import read_experiment
from rffbench.sweeps.experiment import Experiment


def experiment_from(options: Mapping[str, Any], name: str | None = None) -> Experiment:
    """The options override the named experiment. One that is None was not given."""
    stated = {key: value for key, value in options.items() if value is not None}
    try:
        given = Experiment(**stated)
    except ValidationError as error:
        problem, cause = first_problem(error)
        option = problem["loc"][0].replace("_", "-")
        raise InputError(f"--{option} {problem['input']}: {cause}") from None
    if name is None:
        return given
    base = read_experiment(name)
    overrides = {key: getattr(given, key) for key in stated} | {"set": base.set | given.set}
    if "split_by" in stated or "test_on" in stated:  # two ways to say one thing
        overrides |= {"split_by": given.split_by, "test_on": given.test_on}
    return base.model_copy(update=overrides)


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
