"""ADS-B: `{X,Y}_{train,test}_{n}Class.npy`."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.formats.layout import read_layout
from rffbench.datasets.readers.formats.numpy_files import NpyArray
from rffbench.datasets.readers.public.public_set import SplitSet, listed
from rffbench.datasets.readers.recording import Recording, readable
from rffbench.datasets.readers.source import Source

_NAME = re.compile(r"X_train_(\d+)Class\.npy")
_FOLDS = 5  # of the training side, so that one can be the validation side
_WITH_ADDRESS = 6000  # samples
_ADDRESS = (
    "This version of ADS-B contains each aircraft's address, which a network can read in place "
    "of a fingerprint. The version of 4,800 samples does not."
)


@dataclass(frozen=True, kw_only=True)
class AdsB(SplitSet):
    """Aircraft transponders, tested on the set's own test side."""

    classes: int | None = field(
        default=None, metadata={"help": "The n of X_train_{n}Class.npy; by default the largest"}
    )

    download = "the set that https://github.com/BeechburgPieStar/FS-SEI links to"
    split_by = "fold"
    test_on = ("test",)

    def source_among(self, root: Path, files: list[Path]) -> Source:
        subsets = {
            file: int(match[1])
            for file in files
            if (match := _NAME.fullmatch(file.name)) and self.classes in (None, int(match[1]))
        }
        if not subsets:
            wanted = f"X_train_{self.classes or '<n>'}Class.npy"
            raise self.lacking(root, wanted, [file.name for file in files])
        train, *others = [file for file, n in subsets.items() if n == max(subsets.values())]
        if others:
            folders = listed([str(file.parent) for file in (train, *others)])
            raise DataError(f"{root}: holds several versions; give dataset.path one of {folders}")
        signals = [train, train.with_name(train.name.replace("train", "test"))]
        return Source(
            origin=root,
            files=signals,
            read=_messages,
            companions=list(map(_labels, signals)),
            notes=(f"The subset of {subsets[train]} aircraft.",),
        )


def _labels(signals: Path) -> Path:
    return signals.with_name(f"Y{signals.name[1:]}")


def _messages(file: Path) -> Iterator[Recording]:
    seen: Counter[str | None] = Counter()
    with readable(file):
        arrays = {"iq": NpyArray(file), "device": NpyArray(_labels(file))}
    for message in read_layout(str(file), arrays):
        fold = "test" if "test" in file.name else str(seen[message.device] % _FOLDS + 1)
        seen[message.device] += 1
        notes = (_ADDRESS,) if message.length == _WITH_ADDRESS else ()
        yield replace(message, columns={"fold": fold}, notes=notes)
