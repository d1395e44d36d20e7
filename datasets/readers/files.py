"""The user's own file or folder."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from rffbench.datasets.dataset import DataError
from rffbench.datasets.preprocessing import Preprocessing
from rffbench.datasets.readers import manifest
from rffbench.datasets.readers.folder import LabelsFrom, folder_source
from rffbench.datasets.readers.formats import raw
from rffbench.datasets.readers.formats.opening import FORMATS, may_hold_labels, open_file
from rffbench.datasets.readers.listing import signal_files
from rffbench.datasets.readers.recording import readable
from rffbench.datasets.readers.source import Source
from rffbench.datasets.readers.survey import Survey
from rffbench.datasets.readers.user_settings import UserCaptures


@dataclass(frozen=True, kw_only=True)
class Files(UserCaptures):
    """A folder with a sub-folder for each device, a CSV manifest, or one file with labels."""

    path: str = field(metadata={"help": "What --dataset names"})
    dtype: str | None = field(
        default=None, metadata={"help": f"Of raw files whose names do not say: {raw.DTYPES}"}
    )
    labels_from: LabelsFrom | None = field(
        default=None, metadata={"help": "Where folders and labels in files disagree"}
    )

    def __post_init__(self) -> None:
        if self.dtype is not None:
            raw.component_of(self.dtype)

    def preprocessing(self, found: Survey) -> Preprocessing:
        return replace(super().preprocessing(found), dtype=self.dtype)

    def source(self) -> Source:
        path, opened = Path(self.path), partial(open_file, dtype=self.dtype)
        if path.suffix.lower() in manifest.EXTENSIONS and not path.is_dir():
            return manifest.manifest_source(path, self.dtype)
        listing = signal_files([path])
        with readable(path):
            if path.is_dir():
                for file in listing.ignored:
                    if file.parent == path and file.name.lower() == "manifest.csv":
                        return manifest.manifest_source(file, self.dtype, listing)
                wanted = f"files of {FORMATS} (for the OFDM paper's, see ofdm-records)"
                return folder_source(path, listing, opened, wanted, self.labels_from)
        if not may_hold_labels(listing.files[0]):
            raise DataError(
                f"{path}: holds no labels; a dataset is a folder with a sub-folder for each "
                "device, a CSV manifest, or a SigMF, .npz, .h5 or .mat file"
            )
        return Source(origin=path, files=listing.files, read=opened, companions=listing.companions)
