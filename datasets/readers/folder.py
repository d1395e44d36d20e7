"""A folder whose files are labelled by their sub-folders, or by what they hold."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Literal

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.formats.opening import may_hold_labels
from rffbench.datasets.readers.listing import Listing, is_unlabeled
from rffbench.datasets.readers.recording import Recording
from rffbench.datasets.readers.source import Source, counted

LabelsFrom = Literal["folders", "files"]
Open = Callable[[Path], Iterator[Recording]]


def folder_source(
    root: Path, listing: Listing, opened: Open, wanted: str, labels_from: LabelsFrom | None = None
) -> Source:
    """`wanted` describes the files, for when there are none."""
    if not listing.files:
        raise DataError(
            f"{root}: holds no captures; it needs one sub-folder for each device, with {wanted}"
        )
    relative = {file: file.relative_to(root) for file in listing.files}
    folders = {
        file: path.parts[0] if len(path.parts) > 1 else None
        for file, path in relative.items()
        if not is_unlabeled(path)
    }
    for file, folder in folders.items():
        if folder is None and not may_hold_labels(file):
            raise _homeless(file)

    @cache  # it opens files, which a run that finds its cache need not do
    def is_by_folder() -> bool:
        return (labels_from or _labels_from(folders, opened)) == "folders"

    def read(file: Path) -> Iterator[Recording]:
        has_label = False
        for recording in opened(file):
            if file not in folders:
                recording = replace(recording, device=None)
            elif folders[file] and is_by_folder():
                recording = replace(recording, device=folders[file])
            has_label |= recording.device is not None
            yield recording
        if file in folders and folders[file] is None and not has_label:
            raise _homeless(file)

    used = {path.parts[0] for path in relative.values()}
    unused = [
        path.name
        for path in sorted(root.iterdir())
        if path.name not in used and not path.name.startswith(".") and path.is_dir()
    ]
    notes = counted("Files ignored, being no captures", len(listing.ignored))
    notes += (f"Folders ignored, with no captures: {', '.join(unused)}.",) if unused else ()
    return Source(
        origin=root,
        files=listing.files,
        read=read,
        companions=listing.companions,
        ignored=listing.ignored,
        notes=notes,
    )


def _labels_from(folders: dict[Path, str | None], opened: Open) -> LabelsFrom:
    """Whichever tells devices apart. If both do, they must agree."""
    labels, disputed = set(), None
    for file, folder in folders.items():
        for recording in opened(file) if folder and may_hold_labels(file) else ():
            labels.add(recording.device)
            if recording.device not in (None, folder):
                disputed = disputed or (
                    f"{recording.origin}: is labelled {recording.device!r}, "
                    f"and lies in the folder {folder!r}"
                )
    if not disputed or len(labels - {None}) < 2:
        return "folders"
    if len(set(folders.values()) - {None}) < 2:
        return "files"
    raise DataError(
        f"{disputed}; say which names the device, with --set dataset.labels_from=files or folders"
    )


def _homeless(file: Path) -> DataError:
    return DataError(
        f"{file}: has no device; move it into a sub-folder named after one or into unlabeled/, "
        "or list the files in a manifest.csv"
    )
