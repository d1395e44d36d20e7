"""Bad input, and how it is put to the user."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import ValidationError

_MOST_LISTED = 12
_LONGEST_CAUSE = 300


class InputError(ValueError):
    """The request cannot be met. The message names the file or setting, and the cause."""


class TrainingError(RuntimeError):
    """A model's training crashed or diverged."""


@contextmanager
def as_input_errors(place: object = None) -> Iterator[None]:
    """Data that cannot be used are bad input too. `place` is the file to put it all down to."""
    from rffbench.datasets.dataset import DataError  # it brings NumPy, which `--help` can spare

    try:
        yield
    except (DataError, InputError) as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from None


def root_cause(error: BaseException) -> BaseException:
    """The system's own error, or else the innermost: libraries wrap it in layers of theirs."""
    while not getattr(error, "strerror", None) and (inner := error.__cause__ or error.__context__):
        error = inner
    return error


def cause_of(error: BaseException) -> str:
    """In a line."""
    root = root_cause(error)
    text = getattr(root, "strerror", None) or str(root).strip() or type(root).__name__
    return text.partition("\n")[0][:_LONGEST_CAUSE].rstrip(".")


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest valid ones."""
    names, last = list(valid), name.rpartition(".")[2]
    misplaced = [other for other in names if other.endswith(f".{last}")]
    nearest = get_close_matches(name.lower(), misplaced or names, cutoff=0 if misplaced else 0.6)
    if nearest:
        return InputError(f"unknown {kind} {name!r}: did you mean {' or '.join(nearest)}?")
    hint = f"choose from {', '.join(names)}" if len(names) <= _MOST_LISTED else "see `bench list`"
    return InputError(f"unknown {kind} {name!r}: {hint}")


def first_problem(error: "ValidationError") -> tuple[dict[str, Any], str]:
    """Pydantic's first objection, and all that it holds against that value as one clause."""
    first, *_ = problems = error.errors()
    place = first["loc"][:-1] if len(first["loc"]) > 1 else first["loc"]
    same = [p for p in problems if p["loc"][: len(place)] == place and p["input"] is first["input"]]
    causes = (p["msg"].removeprefix("Input ").removeprefix("Value error, ") for p in same)
    return dict(first), ", or ".join(dict.fromkeys(c[0].lower() + c[1:] for c in causes))
