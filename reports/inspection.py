"""The tables of `inspect`."""

import json
from dataclasses import dataclass
from typing import TextIO

import polars as pl

from rffbench.reports.lines import Cell
from rffbench.reports.table import Table
from rffbench.reports.writing import Format, write

DEVICE_SCHEMA = pl.Schema(
    {"device": pl.String}  # null for the unlabelled
    | dict.fromkeys(("captures", "train", "validation", "test"), pl.Int64)
    | dict.fromkeys(("transmissions", "windows", "no_burst", "shortest", "longest"), pl.Int64)
    | {"sample_rates": pl.List(pl.Float64)}
    | dict.fromkeys(("power_db", "clipped", "silence"), pl.Float64)
)
SHORTCUT_SCHEMA = pl.Schema(
    {"cue": pl.String, "accuracy": pl.Float64, "chance": pl.Float64, "predicts": pl.Boolean}
)


@dataclass(frozen=True)
class Inspection:
    dataset: str
    devices: pl.DataFrame
    shortcuts: pl.DataFrame  # how well each cue alone names the device
    warnings: list[str]
    notes: list[str]


def write_inspection(found: Inspection, style: Format, file: TextIO) -> None:
    """JSON is one object with all of it, and CSV the devices."""
    if style == "json":
        print(json.dumps(vars(found), indent=2, default=pl.DataFrame.to_dicts), file=file)
    else:
        write(found.devices, lambda: [_devices(found), _shortcuts(found)], style, file)


def _devices(found: Inspection) -> Table:
    rows = [_texts(device) for device in found.devices.to_dicts()]
    header = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    notes = ["Split: train, validation and test captures. Power is of the bursts, over full scale."]
    texts = [[row[heading] for heading in header] for row in rows]
    return Table(found.dataset, header, texts, notes=notes + found.notes, groups=header[1:])


def _texts(device: Cell) -> dict[str, str]:
    def shown(key: str, form: str) -> str:
        return "" if device[key] is None else form.format(device[key], **device)

    lengths = "{:,}" if device["shortest"] == device["longest"] else "{:,} to {longest:,}"
    return {
        "device": "(unlabelled)" if device["device"] is None else device["device"],
        "captures": shown("captures", "{:,}"),
        "split": shown("train", "{}:{validation}:{test}"),
        "windows": shown("windows", "{:,}"),
        "samples": shown("shortest", lengths),
        "rate (kHz)": ", ".join(f"{rate / 1e3:,g}" for rate in device["sample_rates"] or ()),
        "power (dB)": shown("power_db", "{:.1f}"),
        "clipped (%)": shown("clipped", "{:.1f}"),
        "silence (%)": shown("silence", "{:.0f}"),
    }


def _shortcuts(found: Inspection) -> Table:
    cues = found.shortcuts.to_dicts()
    rows = [[each["cue"], f"{each['accuracy']:.1f}", f"{each['chance']:.1f}"] for each in cues]
    bold = {(row, 1) for row, each in enumerate(cues) if each["predicts"]}
    header = ["this alone", "names the device (%)", "chance (%)"]
    return Table(
        "What could mislead", header, rows, bold, found.warnings or ["Nothing stands out."]
    )
