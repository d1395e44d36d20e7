"""From the options of `run` to a checked experiment."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from rffbench.bench.errors import InputError, explain
from rffbench.sweeps.experiment import Experiment


def experiment_from(options: Mapping[str, Any]) -> Experiment:
    """An option that is None was not given."""
    try:
        return Experiment(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        first, *_ = problems = error.errors()
        same_value = [problem for problem in problems if problem["loc"][:2] == first["loc"][:2]]
        option = str(first["loc"][0]).replace("_", "-")
        raise InputError(f"--{option} {first['input']}: {explain(same_value)}") from None


def assignments(option: str, given: Mapping[str, object] | Iterable[str] | str) -> dict[str, Any]:
    """A mapping as it is, or `KEY=VALUE` texts as one."""
    if isinstance(given, Mapping):
        return dict(given)
    parsed = {}
    for text in [given] if isinstance(given, str) else given:
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{option} {text}: write it as KEY=VALUE")
        parsed[key.strip()] = value.strip()
    return parsed
