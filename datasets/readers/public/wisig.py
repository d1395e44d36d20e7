"""WiSig's compact subsets: a pickle with `data[tx][rx][day][equalized]` of `(n, 256, 2)`."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.formats.signals import Signals
from rffbench.datasets.readers.public.pickles import load_plain, unwrapped
from rffbench.datasets.readers.public.public_set import SplitSet
from rffbench.datasets.readers.recording import MOST_RECORDINGS, Recording, check_limit, parsing
from rffbench.datasets.readers.source import Source

_RATE = 25e6
_AXES = ("tx_list", "rx_list", "capture_date_list")


@dataclass(frozen=True, kw_only=True)
class WiSig(SplitSet):
    """WiSig's WiFi preambles, with the columns day and receiver. Split by day."""

    equalized: bool = field(default=False, metadata={"help": "Take the equalised packets"})

    download = "a compact subset from https://cores.ee.ucla.edu/downloads/datasets/wisig/"
    split_by = "day"

    def source_among(self, root: Path, files: list[Path]) -> Source:
        file, load = self.sole(root, files, (".pkl", ".pickle")), cache(load_plain)
        return Source(origin=file, files=[file], read=lambda file: self._packets(file, load(file)))

    def _packets(self, file: Path, content: Any) -> Iterator[Recording]:
        with parsing(file, "a WiSig subset"):
            # Raw and equalised are the same packets, so taking both would put one on two sides.
            kinds = list(unwrapped(content["equalized_list"]))
            if self.equalized not in kinds:
                other = str(not self.equalized).lower()
                raise DataError(f"{file}: holds only packets for --set dataset.equalized={other}")
            axes = [list(enumerate(unwrapped(content[name]))) for name in _AXES]
            check_limit(file, prod(map(len, axes)), MOST_RECORDINGS, "groups of packets")
            for (t, device), (r, receiver), (d, day) in product(*axes):
                cell = content["data"][t][r][d]
                if len(cell) and len(packets := unwrapped(cell[kinds.index(self.equalized)])):
                    columns = {"receiver": _text(receiver), "day": _text(day)}
                    origin = f"{file}, {_text(device)} at {columns['receiver']} on {columns['day']}"
                    for packet in Signals(origin, packets).recordings(lambda _: {"capture": ""}):
                        yield replace(
                            packet,
                            capture=packet.origin,
                            device=_text(device),
                            columns=columns,
                            sample_rate=_RATE,
                        )


def _text(name: object) -> str:
    if isinstance(name, list | tuple | dict):  # nested by reference, its text could be endless
        raise TypeError("a name is not text")
    return str(name)
