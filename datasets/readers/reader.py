"""What every dataset of files shares: its caps, its cache, and the way from files to windows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

import numpy as np

from rffbench.datasets.dataset import Dataset
from rffbench.datasets.inventory import Inventory
from rffbench.datasets.preprocessing import Preprocessing
from rffbench.datasets.readers.cache import cached
from rffbench.datasets.readers.catalogue import Catalogue, catalogue
from rffbench.datasets.readers.source import Source
from rffbench.datasets.readers.survey import Survey, survey
from rffbench.datasets.types import Signal


@dataclass(frozen=True, kw_only=True)
class Reader(ABC):
    """A setting that changes no window has `compare=False`, and shares an entry of the cache."""

    capture_windows: int = field(
        default=1024, metadata={"help": "The most of one capture", "ge": 1, "le": 2**30}
    )
    total_windows: int | None = field(
        default=None,
        metadata={"help": "The most of all captures; by default, 512 MB", "ge": 1, "le": 2**30},
    )
    cache: str | None = field(
        default=None, compare=False, metadata={"help": "The folder that keeps the windows"}
    )

    @abstractmethod
    def source(self) -> Source: ...

    def preprocessing(self, found: Survey) -> Preprocessing:
        """Of captures that are cut out already."""
        rate = found.rate()
        return Preprocessing(
            shape=found.shape(),
            sample_rate=rate,
            recorded_rate=rate,
            bursts=False,
            capture_windows=self.capture_windows,
        )

    def open(self) -> Dataset:
        source = self.source()

        def read() -> Catalogue:
            found = survey(source)
            how = self.preprocessing(found)
            made = catalogue(source, how, self.total_windows)
            return replace(made, notes=made.notes + found.notes(how))

        settings = {each.name: getattr(self, each.name) for each in fields(self) if each.compare}
        settings["reader"] = type(self).__name__
        held = cached(Path(self.cache), settings, source, read) if self.cache else read()
        firsts, how = np.cumsum([0, *held.counts]).tolist(), held.preprocessing
        return Dataset(
            devices=held.devices,
            owners=held.owners,
            signal=Signal(shape=how.shape, sample_rate=how.sample_rate),
            windows=lambda wanted, _seed: [held.windows[firsts[c] : firsts[c + 1]] for c in wanted],
            columns=held.columns,
            digest=held.digest,
            silence=held.silence,
            notes=source.notes + held.notes,
            window_counts=held.counts,
            preprocessing=how,
            inventory=Inventory(
                captures=held.facts,
                ignored=tuple(map(str, source.ignored)),
                duplicates=held.duplicates,
            ),
        )
