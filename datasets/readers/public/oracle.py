"""ORACLE: one long recording for each radio, distance and run, in something close to SigMF."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from rffbench.datasets.dataset import DataError
from rffbench.datasets.preprocessing import Preprocessing
from rffbench.datasets.readers.formats.raw import component_of, interleaved
from rffbench.datasets.readers.formats.sigmf_files import META, metadata_of
from rffbench.datasets.readers.public.public_set import SplitSet
from rffbench.datasets.readers.recording import Recording, parsing, readable
from rffbench.datasets.readers.source import Source
from rffbench.datasets.readers.survey import Survey
from rffbench.datasets.windows import LONGEST_WINDOW

_NAME = re.compile(r"WiFi_air_X310_(\w+?)_(\d+ft)_run(\d+)\.sigmf-data", re.IGNORECASE)
_RATE = 5e6
_TYPES = {8: "cf32", 16: "cf64"}  # by the bytes of a sample
_GAP = 10  # one part in so many of a stretch is left out before the next


@dataclass(frozen=True, kw_only=True)
class Oracle(SplitSet):
    """ORACLE's 16 USRP radios, with the columns run and distance. Split by run."""

    stretches: int = field(
        default=20, metadata={"help": "Captures to cut from a recording", "ge": 1, "le": 10_000}
    )

    download = "the raw IQ set from https://www.genesys-lab.org/oracle"
    split_by = "run"

    def preprocessing(self, found: Survey) -> Preprocessing:
        return replace(super().preprocessing(found), bursts=True)

    def source_among(self, root: Path, files: list[Path]) -> Source:
        recordings = [file for file in files if _NAME.fullmatch(file.name)]
        if not recordings:
            wanted = "WiFi_air_X310_<serial>_<d>ft_run<n>.sigmf-data"
            raise self.lacking(root, wanted, [file.name for file in files])
        metas = [file.with_suffix(META) for file in recordings]
        return Source(
            origin=root,
            files=recordings,
            read=self._stretches,
            companions=metas,
            ignored=sorted(set(files) - {*recordings, *metas}),
            notes=("Captures are stretches of one recording for each run and distance.",),
        )

    def _stretches(self, data: Path) -> Iterator[Recording]:
        ((device, distance, run),) = _NAME.findall(data.name)
        with readable(data), data.open("rb") as file:
            size = data.stat().st_size
            whole = interleaved(str(data), file, range(size), component_of(_dtype(data, size)))
            count = max(1, min(self.stretches, whole.length // (2 * LONGEST_WINDOW)))
            step = whole.length // count
            for number in range(count):
                origin, start = f"{data}, stretch {number + 1}", number * step
                yield replace(
                    whole.part(start, start + step - step // _GAP, origin),
                    capture=origin,
                    device=device,
                    columns={"distance": distance, "run": run},
                    sample_rate=_RATE,
                )


def _dtype(data: Path, size: int) -> str:
    """The files declare 32-bit floats, and hold 64. Their size tells."""
    meta = data.with_suffix(META)
    with parsing(meta, "ORACLE's metadata, with a core:sample_count"):
        metadata = metadata_of(meta)
        metadata = metadata.get("_metadata", metadata)
        entries = [*metadata.get("annotations", []), *metadata.get("captures", [])]
        entries.append(metadata.get("global", {}))
        count = max(
            int(each["core:sample_count"]) for each in entries if "core:sample_count" in each
        )
    for width, dtype in _TYPES.items():
        if width * count == size:
            return dtype
    raise DataError(f"{data}: truncated: {size:,} bytes are not the {count:,} samples declared")
