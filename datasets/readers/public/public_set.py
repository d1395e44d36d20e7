"""What the readers of public sets share."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from rffbench.datasets.dataset import DataError, Dataset
from rffbench.datasets.readers.listing import is_hidden, walk
from rffbench.datasets.readers.reader import Reader
from rffbench.datasets.readers.recording import readable
from rffbench.datasets.readers.source import Source

_MOST_LISTED = 20


@dataclass(frozen=True, kw_only=True)
class PublicSet(Reader):
    path: str | None = field(default=None, metadata={"help": "Where you unpacked the download"})

    download: ClassVar[str]  # what to fetch, and where

    @abstractmethod
    def source_among(self, root: Path, files: list[Path]) -> Source:
        """`files` are those under `root`, or `root` itself."""

    def source(self) -> Source:
        advice = f"download {self.download}, unpack it, and name it with --set dataset.path=…"
        if not self.path:
            raise DataError(f"this dataset is not included: {advice}")
        with readable(root := Path(self.path)):
            if not root.exists():
                raise DataError(f"{root}: no such file or folder; {advice}")
            if root.suffix.lower() in (".zip", ".rar", ".7z", ".gz", ".tar") and root.is_file():
                raise DataError(f"{root}: is an archive; unpack it, and name what it holds")
            files = (
                [file for file in walk(root) if not is_hidden(file)] if root.is_dir() else [root]
            )
        return self.source_among(root, files)

    def lacking(self, root: Path, wanted: str, found: list[str]) -> DataError:
        return DataError(
            f"{root}: holds no {wanted}, only {listed(found) or 'nothing'}; "
            f"this reader is for {self.download}"
        )

    def sole(self, root: Path, files: list[Path], extensions: tuple[str, ...]) -> Path:
        """Of a set that comes as several subsets, each in a file."""
        matching = [file for file in files if file == root or file.suffix.lower() in extensions]
        if not matching:
            raise self.lacking(root, f"{extensions[0]} file", [file.name for file in files])
        if len(matching) > 1:
            names = listed([str(file.relative_to(root)) for file in matching])
            raise DataError(f"{root}: holds several subsets; give dataset.path one of {names}")
        return matching[0]


@dataclass(frozen=True, kw_only=True)
class SplitSet(PublicSet):
    """One on which a random split would mislead."""

    random_split: bool = field(
        default=False, compare=False, metadata={"help": "Split at random, which flatters"}
    )

    split_by: ClassVar[str]
    test_on: ClassVar[tuple[str, ...]] = ()

    def open(self) -> Dataset:
        dataset = super().open()
        if self.random_split:
            return dataset
        return replace(dataset, split_by=self.split_by, test_on=self.test_on)


def listed(names: list[str]) -> str:
    names = sorted(set(names))
    return ", ".join(names[:_MOST_LISTED]) + (", …" if len(names) > _MOST_LISTED else "")
