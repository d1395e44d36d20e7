"""Bad input, and how it is put to the user."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

_MOST_LISTED = 12


class InputError(ValueError):
    """The request cannot be met. The message names the file or setting, and the cause."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest valid ones."""
    names, last = list(valid), name.rpartition(".")[2]
    misplaced = [other for other in names if other.endswith(f".{last}")]
    nearest = get_close_matches(name.lower(), misplaced or names, cutoff=0 if misplaced else 0.6)
    if nearest:
        return InputError(f"unknown {kind} {name!r}: did you mean {' or '.join(nearest)}?")
    hint = f"choose from {', '.join(names)}" if len(names) <= _MOST_LISTED else "see `bench list`"
    return InputError(f"unknown {kind} {name!r}: {hint}")


def explain(problems: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's objections to one value, as one clause."""
    causes = dict.fromkeys(problem["msg"].removeprefix("Input ") for problem in problems)
    return ", or ".join(cause[0].lower() + cause[1:] for cause in causes)
