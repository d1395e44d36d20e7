"""A folder with one sub-folder for each device, in which each file is a capture."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers import raw
from rffbench.datasets.readers.recording import Contents, Recording, check_size

_UNLABELED_FOLDERS = ("unlabeled", "unlabelled")


@dataclass(frozen=True)
class Listing:
    """The capture files under a folder, each with its device, and what was passed over."""

    devices: dict[Path, str | None]
    notes: tuple[str, ...]


def read_folder(root: Path) -> Contents:
    listing = list_captures(
        root,
        lambda path: path.suffix.lower() in raw.EXTENSIONS,
        f"that end in {', '.join(raw.EXTENSIONS)} (for the OFDM paper's, see ofdm-records)",
    )
    check_size(root, sum(map(raw.count_samples, listing.devices)))
    recordings = [
        Recording(origin=str(path), device=device, capture=str(path), samples=raw.read_raw(path))
        for path, device in listing.devices.items()
    ]
    return Contents(recordings, notes=listing.notes)


def list_captures(root: Path, is_capture: Callable[[Path], bool], description: str) -> Listing:
    devices: dict[Path, str | None] = {}
    ignored = 0
    for path in _files(root, above=frozenset()):
        folder, *below = path.relative_to(root).parts
        if not is_capture(path):
            ignored += 1
        elif below:
            devices[path] = None if folder.lower() in _UNLABELED_FOLDERS else folder
        else:
            raise DataError(f"{path}: has no device; move it into a sub-folder named after one")
    if not devices:
        raise DataError(
            f"{root}: holds no captures; it needs one sub-folder for each device, "
            f"with files {description}"
        )
    used = {path.relative_to(root).parts[0] for path in devices}
    unused = [path.name for path in _visible(root) if path.is_dir() and path.name not in used]
    notes = [f"Files ignored for their extension: {ignored:,}."] if ignored else []
    notes += [f"Folders ignored, with no captures: {', '.join(unused)}."] if unused else []
    return Listing(devices, tuple(notes))


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def _files(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Unlike `rglob`, this follows links to folders and raises on one that it cannot read."""
    if (real := folder.resolve()) not in above:
        for path in _visible(folder):
            yield from _files(path, above | {real}) if path.is_dir() else [path]
