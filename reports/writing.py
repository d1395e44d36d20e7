"""Write tables for people, and records for programs."""

import csv
import json
from collections.abc import Callable, Iterable
from typing import Literal, TextIO

import polars as pl

from rffbench.reports import text
from rffbench.reports.styles import STYLES
from rffbench.reports.table import Table

Format = Literal["table", "json", "csv", "markdown", "latex"]

_HELD_AS_JSON = ("settings", "changed", "fixed", "winner")


def write(
    frame: pl.DataFrame, tables: Callable[[], Iterable[Table]], style: Format, file: TextIO
) -> None:
    """The frame or its tables, whichever the style is for."""
    if style in STYLES:
        write_tables(tables(), style, file)
    else:
        write_records(frame, style, file)


def write_tables(tables: Iterable[Table], style: str, file: TextIO) -> None:
    for number, table in enumerate(tables):
        file.write("\n" if number else "")
        STYLES[style](table, file)


def write_records(frame: pl.DataFrame, style: str, file: TextIO) -> None:
    """As JSON or CSV."""
    records = frame.to_dicts()
    nested = [key for key in _HELD_AS_JSON if frame.schema.get(key) == pl.String]
    counts = [key for key in ("labels", "unlabeled") if key in frame]
    for record in records:
        record |= {key: json.loads(record[key] or "null") for key in nested}
        record |= {key: "all" for key in counts if record[key] is None}
    if style == "json":
        print(json.dumps(records, indent=2), file=file)
    else:
        writer = csv.DictWriter(file, frame.columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows({key: _flat(value) for key, value in r.items()} for r in records)


def _flat(value: object) -> object:
    if isinstance(value, list | dict):
        return json.dumps(value)
    return text.spreadsheet(value) if isinstance(value, str) else value
