"""The files of a dataset, and how to open each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rffbench.datasets.readers.recording import Recording


@dataclass(frozen=True, kw_only=True)
class Source:
    origin: Path  # for messages
    files: Sequence[Path]
    read: Callable[[Path], Iterator[Recording]]  # the same ones each time, with their labels
    companions: Sequence[Path] = ()  # other files that reading depends on
    ignored: Sequence[Path] = ()
    notes: tuple[str, ...] = ()


def counted(text: str, count: int) -> tuple[str, ...]:
    """A note, if there is anything to count."""
    return (f"{text}: {count:,}.",) if count else ()
