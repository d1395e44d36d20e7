"""The user's own file or folder."""

from dataclasses import dataclass, field
from pathlib import Path

from rffbench.datasets.dataset import DataError, Dataset
from rffbench.datasets.grids import GridSource
from rffbench.datasets.readers.arrays import read_arrays
from rffbench.datasets.readers.catalogue import catalogue
from rffbench.datasets.readers.folder import read_folder
from rffbench.datasets.readers.recording import Contents, readable
from rffbench.datasets.types import Modulation, Signal
from rffbench.datasets.windows import window_length


@dataclass(frozen=True, kw_only=True)
class Files(GridSource):
    """A folder of raw IQ files with one sub-folder for each device, or an .npz file."""

    path: str = field(metadata={"help": "What --dataset names"})
    sample_rate: float | None = field(
        default=None, metadata={"help": "In Hz, where the files do not say", "gt": 0}
    )
    modulation: Modulation | None = field(default=None, metadata={"help": "If you know it"})
    phase_locked: bool = field(
        default=False, metadata={"help": "The receiver has removed the carrier's phase"}
    )

    def open(self) -> Dataset:
        path = Path(self.path)
        contents = _read(path)
        if self.sample_rate and contents.sample_rate not in (None, self.sample_rate):
            raise DataError(
                f"{path}: its sample rate is {contents.sample_rate:g} Hz, "
                f"but dataset.sample_rate says {self.sample_rate:g}"
            )
        shapes = [recording.samples.shape for recording in contents.recordings]
        is_grid = len(shapes[0]) == 2
        signal = Signal(
            shape=self.grid_window(shapes[0])
            if is_grid
            else (window_length(s[0] for s in shapes),),
            sample_rate=contents.sample_rate or self.sample_rate,
            modulation=self.modulation,
            phase_locked=self.phase_locked,
        )
        return catalogue(path, contents, signal)


def _read(path: Path) -> Contents:
    with readable(path):
        if path.is_dir():
            return read_folder(path)
        if path.suffix.lower() == ".npz":
            return read_arrays(path)
    raise DataError(f"{path}: a dataset is an .npz file, or a folder with a sub-folder per device")
