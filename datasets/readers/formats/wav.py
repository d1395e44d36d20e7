"""Stereo WAV: I on the left and Q on the right."""

from collections.abc import Iterator
from pathlib import Path

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.formats.samples import from_pairs
from rffbench.datasets.readers.recording import Recording, parsing
from rffbench.datasets.types import Samples

_STEPS = {"PCM_U8": 2**-7, "PCM_16": 2**-15, "PCM_24": 2**-23, "PCM_32": 2**-31}


def read_wav(path: Path) -> Iterator[Recording]:
    import soundfile

    with path.open("rb") as file, parsing(path, "a WAV file"), soundfile.SoundFile(file) as wav:
        if wav.channels != 2:
            raise DataError(f"{path}: I and Q need 2 channels, and it has {wav.channels}")

        def fetch(start: int, stop: int) -> Samples:
            with parsing(path, "a WAV file"):
                wav.seek(start)
                return from_pairs(wav.read(stop - start, "float32"))

        yield Recording(
            origin=str(path),
            capture=str(path),
            shape=(wav.frames,),
            fetch=fetch,
            step=_STEPS.get(wav.subtype, 0.0),
            sample_rate=float(wav.samplerate),
        )
