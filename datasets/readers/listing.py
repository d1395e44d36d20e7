"""Find the files under a folder."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.formats.opening import companions, is_capture, main_file
from rffbench.datasets.readers.recording import MOST_RECORDINGS, readable

_UNLABELED_FOLDERS = ("unlabeled", "unlabelled")


@dataclass(frozen=True)
class Listing:
    files: list[Path]  # each to be opened by itself
    companions: list[Path]  # read along with one of those
    ignored: list[Path]


def signal_files(paths: Iterable[Path | str]) -> Listing:
    """The signal files in these folders, and these files whatever their names, each once."""
    files: dict[Path, None] = {}
    ignored = []
    for path in map(Path, paths):
        if not os.path.isdir(path):  # noqa: PTH112 (it raises nothing: opening names the cause)
            files[main_file(path)] = None
            continue
        for file in walk(path):
            if is_capture(file) and not is_hidden(file):
                files[main_file(file)] = None
            else:
                ignored.append(file)
    others = companions_of(files)
    return Listing(
        [file for file in files if file not in others],
        sorted(others),
        [file for file in ignored if file not in others],
    )


def companions_of(files: Iterable[Path]) -> set[Path]:
    others: set[Path] = set()
    for file in files:
        with suppress(DataError, OSError):  # opening it will say what is wrong
            others.update(companions(file))
    return others


def walk(root: Path) -> list[Path]:
    """In order of name. Hidden folders, such as `.git`, are not entered."""
    with readable(root):
        files = list(islice(_files(root, above=frozenset()), MOST_RECORDINGS + 1))
    if len(files) > MOST_RECORDINGS:
        raise DataError(f"{root}: holds more files than the limit, {MOST_RECORDINGS:,}")
    return files


def is_hidden(file: Path) -> bool:
    return file.name.startswith(".")


def is_unlabeled(relative: Path) -> bool:
    return any(folder.lower() in _UNLABELED_FOLDERS for folder in relative.parts[:-1])


def _files(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Unlike `rglob`, this follows links to folders and raises on one that it cannot read."""
    if (real := folder.resolve()) in above:
        return
    with os.scandir(folder) as entries:
        listed = sorted((entry.name, entry.is_dir()) for entry in entries)
    for name, is_folder in listed:
        if not is_folder:
            yield folder / name
        elif not name.startswith("."):
            yield from _files(folder / name, above | {real})
