"""A CSV file that lists the captures: `path`, `device`, and any other columns."""

import csv
import io
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path

from rffbench.datasets.columns import column_name
from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.formats.layout import BLANK, MISSING
from rffbench.datasets.readers.formats.opening import main_file, open_file, told
from rffbench.datasets.readers.listing import Listing, companions_of, is_unlabeled
from rffbench.datasets.readers.recording import Recording, check_limit, readable
from rffbench.datasets.readers.source import Source, counted

EXTENSIONS = (".csv", ".tsv")
_MOST_BYTES = 2**28
_MOST_TITLE_LINES = 50
_DELIMITERS = ",;\t|"
_NO_COLUMNS = ("path", "device", "capture", "dtype", "sample_rate", "center_frequency")
_THOUSANDS = re.compile(r"\d{1,3}([,. ']000|([,. ']\d{3}){2,})")
_NO_VALUE = {text.lower() for text in (*MISSING, "NA", "N/A", "#N/A", "NULL", "-", "?")}


@dataclass(frozen=True)
class _Row:
    place: str  # for messages
    values: dict[str, str]

    def hertz(self, name: str) -> float | None:
        if not (text := self.values.get(name)):
            return None
        with suppress(ValueError):
            value = float(re.sub(r"\D", "", text) if _THOUSANDS.fullmatch(text) else text)
            if 1000 <= value < inf:  # 433.92 lacks its unit
                return value
        raise DataError(f"{self.place}: {name} is {text!r}; write it in Hz, as 250000 or 2.4e6")


def manifest_source(manifest: Path, dtype: str | None, beside: Listing | None = None) -> Source:
    """Of the files `beside` it, those in `unlabeled/` are read without being listed."""
    table = _rows(manifest)
    entries = [row for row in table if not _is_remark(manifest, row)]
    rows = _by_file(manifest, entries)
    beside = beside or Listing([], [], [])
    unlisted = [file for file in beside.files if file not in rows]
    unlabeled = [file for file in unlisted if is_unlabeled(file.relative_to(manifest.parent))]

    def read(file: Path) -> Iterator[Recording]:
        if file not in rows:
            yield from (replace(each, device=None) for each in open_file(file, dtype))
            return
        row = rows[file]
        rate, frequency = row.hertz("sample_rate"), row.hertz("center_frequency")
        device, capture = row.values["device"], row.values.get("capture", "")
        columns = {name: value for name, value in row.values.items() if name not in _NO_COLUMNS}
        for recording in open_file(file, row.values.get("dtype") or dtype):
            yield replace(
                told(recording, rate, frequency),
                device=None if device in BLANK else device,
                capture=recording.capture if capture in BLANK else f"capture {capture}",
                columns=recording.columns | columns,
            )

    files = [*sorted(rows), *unlabeled]  # so that the order of the rows changes no split
    others = companions_of(files)
    ignored = sorted({*unlisted, *beside.ignored} - {*files, *others, manifest})
    return Source(
        origin=manifest,
        files=files,
        read=read,
        companions=[manifest, *sorted(others)],
        ignored=ignored,
        notes=counted(f"Files ignored, as {manifest.name} does not list them", len(ignored))
        + counted("Rows ignored, with no file and no device", len(table) - len(entries)),
    )


def _rows(manifest: Path) -> list[_Row]:
    with readable(manifest):
        check_limit(manifest, manifest.stat().st_size, _MOST_BYTES, "bytes")
        try:
            text = manifest.read_text("utf-8-sig")
        except UnicodeDecodeError as error:
            raise DataError(f"{manifest}: is not UTF-8; save it as 'CSV UTF-8'") from error
    try:
        return list(_table(manifest, text))
    except csv.Error as error:
        raise DataError(f"{manifest}: is not valid CSV: {error}") from error


def _table(manifest: Path, text: str) -> Iterator[_Row]:
    lines = io.StringIO(text)
    skipped, delimiter, header = _header(manifest, lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        place, values = f"{manifest}, line {skipped + reader.line_num}", list(map(_tidy, cells))
        if any(values[len(header) :]):
            raise DataError(
                f"{place}: has {len(values)} values for {len(header)} columns; "
                f"put one that holds a {delimiter!r} in quotes"
            )
        if any(values) and list(map(_name, values)) != header:
            values += [""] * (len(header) - len(values))
            named = {name: value for name, value in zip(header, values, strict=False) if name}
            yield _Row(place, {k: v if k == "path" else _value(v) for k, v in named.items()})


def _header(manifest: Path, lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """Its line, its delimiter and its names. What stands above it is a title."""
    for number, line in zip(range(1, _MOST_TITLE_LINES), lines, strict=False):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if {"path", "device"} <= set(names := list(map(_name, cells))):
                for name, count in Counter(filter(None, names)).items():
                    if count > 1:
                        raise DataError(f"{manifest}: has {count} columns named {name!r}")
                return number, delimiter, names
    raise DataError(f"{manifest}: needs a header with the columns path and device")


def _tidy(cell: str) -> str:
    return cell.strip().strip("\ufeff\u200b")


def _name(cell: str) -> str:
    return column_name(_tidy(cell)).replace("centre_frequency", "center_frequency")


def _value(cell: str) -> str:
    """Without the differences that do not show. The number 3.0 reads as "3"."""
    text = " ".join(unicodedata.normalize("NFC", cell).split())
    return "" if text.lower() in _NO_VALUE else re.sub(r"^(-?\d+)\.0$", r"\1", text)


def _is_remark(manifest: Path, row: _Row) -> bool:
    """Such as a total, or a row of units."""
    path = row.values["path"]
    is_file = re.search(r"[./\\]", path) or os.path.isfile(manifest.parent / path)  # noqa: PTH113
    return not row.values["device"] and not is_file


def _by_file(manifest: Path, rows: list[_Row]) -> dict[Path, _Row]:
    if not rows:
        raise DataError(f"{manifest}: lists no files")
    listed: dict[Path, _Row] = {}
    spellings: dict[str, str] = {}
    for row in rows:
        device = row.values["device"]
        if (usual := spellings.setdefault(device.casefold(), device)) != device:
            raise DataError(
                f"{row.place}: is {device!r} the device {usual!r}? "
                "Spell them alike, or further apart"
            )
        first = listed.setdefault(file := _file(manifest, row), row)
        if first.values | {"path": ""} != row.values | {"path": ""}:
            raise DataError(f"{row.place}: lists {file.name} again, and differs from {first.place}")
    return listed


def _file(manifest: Path, row: _Row) -> Path:
    if not (text := row.values["path"]):
        raise DataError(f"{row.place}: has no path")
    file = os.path.normpath(manifest.parent / text.replace("\\", "/"))
    if not os.path.isfile(file):  # noqa: PTH113 (`Path` raises on a name that is too long)
        raise DataError(f"{row.place}: no such file: {file} (paths start at the manifest's folder)")
    return main_file(Path(file))
