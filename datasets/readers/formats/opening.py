"""Open a file of any format, chosen by its extension."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from stat import S_ISREG

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.formats import raw, sigmf_files
from rffbench.datasets.readers.formats.hdf5 import read_hdf5
from rffbench.datasets.readers.formats.matlab import read_matlab
from rffbench.datasets.readers.formats.names import stated_in
from rffbench.datasets.readers.formats.numpy_files import read_npy, read_npz
from rffbench.datasets.readers.formats.sigmf_recordings import read_sigmf
from rffbench.datasets.readers.formats.wav import read_wav
from rffbench.datasets.readers.recording import Recording, readable

_WITH_LABELS: dict[str, Callable[[Path], Iterator[Recording]]] = {
    **dict.fromkeys((sigmf_files.META, *sigmf_files.ARCHIVES), read_sigmf),
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), read_hdf5),
    ".npz": read_npz,
    ".mat": read_matlab,
}
_READERS = _WITH_LABELS | {".npy": read_npy, ".wav": read_wav}
_EXTENSIONS = (*_READERS, *raw.EXTENSIONS, sigmf_files.DATA)

FORMATS = "raw I/Q (.cu8, .cs8, .cs16, .cf32, …), SigMF, .wav, .npy, .npz, .h5 or .mat"


def is_capture(path: Path) -> bool:
    return path.name.lower().endswith(_EXTENSIONS)


def may_hold_labels(path: Path) -> bool:
    return path.name.lower().endswith(tuple(_WITH_LABELS))


def main_file(path: Path) -> Path:
    """SigMF's data is opened through its metadata."""
    return path.with_suffix(sigmf_files.META) if path.suffix == sigmf_files.DATA else path


def companions(path: Path) -> list[Path]:
    """The other files that opening this one reads."""
    return [sigmf_files.data_file(path)] if path.suffix == sigmf_files.META else []


def open_file(path: Path, dtype: str | None = None) -> Iterator[Recording]:
    """`dtype` is the sample type of a raw file whose name does not say."""
    path = main_file(path)
    name = path.name.lower()
    reader = next((read for ending, read in _READERS.items() if name.endswith(ending)), None)
    rate, frequency = stated_in(path.name)
    with readable(path):
        if not S_ISREG(path.stat().st_mode):
            raise DataError(f"{path}: is not a regular file")
        if not is_capture(path) and dtype is None:
            raise DataError(
                f"{path}: is not {FORMATS}; for raw samples, give their type with "
                "--set dataset.dtype=…"
            )
        for recording in reader(path) if reader else raw.read_raw(path, dtype):
            yield with_defaults(recording, rate, frequency)


def with_defaults(recording: Recording, rate: float | None, frequency: float | None) -> Recording:
    """Fill in what the recording does not say."""
    stated = recording.sample_rate, recording.center_frequency
    rate, frequency = stated[0] or rate, stated[1] or frequency
    if (rate, frequency) == stated:
        return recording
    return replace(recording, sample_rate=rate, center_frequency=frequency)


def told(recording: Recording, rate: float | None, frequency: float | None) -> Recording:
    """The same, where the user speaks of this very recording, which may not say otherwise."""
    for name, given in (("sample_rate", rate), ("center_frequency", frequency)):
        if given and (own := getattr(recording, name)) not in (None, given):
            raise DataError(
                f"{recording.origin}: its {name} is {own:,.10g} Hz, "
                f"but {given:,.10g} Hz was given for it"
            )
    return with_defaults(recording, rate, frequency)
