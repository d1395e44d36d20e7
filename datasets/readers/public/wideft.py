"""WIDEFT: `<protocol>/<manufacturer>/<device>/*.sc16`, with one burst in each file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from rffbench.datasets.preprocessing import Preprocessing
from rffbench.datasets.readers.formats.raw import read_raw
from rffbench.datasets.readers.public.public_set import PublicSet
from rffbench.datasets.readers.recording import Recording, readable
from rffbench.datasets.readers.source import Source, counted
from rffbench.datasets.readers.survey import Survey
from rffbench.datasets.windows import LONGEST_WINDOW

_MARGIN = 5000  # samples before and after each burst
_TRANSIENT = 20  # one part in so many of a burst, at each end, is not taken as steady
_SAMPLE_BYTES = 4
_PAPER_DEVICES = 18


@dataclass(frozen=True, kw_only=True)
class Wideft(PublicSet):
    """WIDEFT: by default, the consistency paper's Apple devices on 2.4 GHz WiFi."""

    manufacturer: str = field(
        default="apple", metadata={"help": "Part of its folder's name, or all"}
    )
    protocol: str | None = field(
        default=None,
        metadata={"help": "Part of its folder's name, or all; by default 2.4 GHz WiFi"},
    )
    capture_windows: int = 50
    total_windows: int | None = 2**17  # the paper's selection has about 90,000

    download = "WIDEFT.zip from https://zenodo.org/records/4116383"

    def preprocessing(self, found: Survey) -> Preprocessing:
        return replace(super().preprocessing(found), overlap=True)

    def source_among(self, root: Path, files: list[Path]) -> Source:
        bursts = [f for f in files if f.suffix.lower() == ".sc16" and len(f.absolute().parts) > 4]
        if not bursts:
            raise self.lacking(root, ".sc16 files", [file.name for file in files])
        chosen = [file for file in bursts if self._is_wanted(*_folders(file)[:2])]
        if not chosen:
            raise self.lacking(
                root,
                f"folder that matches dataset.protocol={self.protocol or '(2.4 GHz WiFi)'} "
                f"and dataset.manufacturer={self.manufacturer}",
                ["/".join(_folders(file)[:2]) for file in bursts],
            )
        with readable(root):
            usable = [f for f in chosen if len(_steady(f.stat().st_size)) >= LONGEST_WINDOW]
        notes = counted("Bursts left out, being shorter than a window", len(chosen) - len(usable))
        devices = len({_folders(file)[1:] for file in usable})
        if (self.manufacturer, self.protocol) == ("apple", None) and devices != _PAPER_DEVICES:
            notes += (f"The paper has {_PAPER_DEVICES} devices, and this selection {devices}.",)
        ignored = sorted(set(files) - set(bursts))
        return Source(origin=root, files=usable, read=_read, ignored=ignored, notes=notes)

    def _is_wanted(self, protocol: str, manufacturer: str) -> bool:
        fits = _matches(self.protocol, protocol) if self.protocol else _is_lower_wifi(protocol)
        return fits and _matches(self.manufacturer, manufacturer)


def _read(file: Path) -> Iterator[Recording]:
    protocol, manufacturer, device = _folders(file)
    with readable(file):
        for whole in read_raw(file, None):
            steady = _steady(whole.length * _SAMPLE_BYTES)
            yield replace(
                whole.part(steady.start, steady.stop, whole.origin),
                device=f"{manufacturer}/{device}",
                columns={"protocol": protocol, "manufacturer": manufacturer},
            )


def _steady(file_bytes: int) -> range:
    samples = file_bytes // _SAMPLE_BYTES
    edge = _MARGIN + (samples - 2 * _MARGIN) // _TRANSIENT
    return range(edge, samples - edge)


def _folders(file: Path) -> tuple[str, ...]:
    return file.absolute().parts[-4:-1]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _matches(wanted: str, folder: str) -> bool:
    return wanted == "all" or _plain(wanted) in _plain(folder)


def _is_lower_wifi(folder: str) -> bool:
    """WiFi_2.4GHz, wifi2, 2.4G or plain WLAN, as the real names are not documented."""
    name = _plain(folder)
    is_other = re.search("5|blue|bt|ble|zig", name.replace("2450", "24"))
    return bool(re.search("wifi|wlan|80211|24", name)) and not is_other
