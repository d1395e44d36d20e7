"""The tables of `identify`: each transmission, and a summary for each device."""

import polars as pl

from rffbench.reports.lines import Cell
from rffbench.reports.table import Table

ANSWER_SCHEMA = pl.Schema(
    {"path": pl.String, "start": pl.Float64, "duration": pl.Float64}
    | {"device": pl.String, "confidence": pl.Float64}
    | {"nearest": pl.String, "strangeness": pl.Float64}
    | dict.fromkeys(("row", "first_sample", "samples", "windows"), pl.Int64)
    | {"error": pl.String}
)
_STRANGER = "(unknown)"


def answer_tables(answers: pl.DataFrame) -> list[Table]:
    heard = answers.filter(pl.col("windows") > 0)
    timed = heard["start"].is_not_null().all()
    place = ["start (s)", "duration (s)"] if timed else ["first sample", "samples"]
    rows = [_row(answer, timed) for answer in answers.to_dicts()]
    note = (
        "Confidence: the device's probability among the model's own. "
        "Strangeness: the distance from its captures; over 1 is a stranger."
    )
    each = Table(
        "Transmissions", ["file", *place, "device", "confidence", "strangeness"], rows, notes=[note]
    )

    summary = (
        heard.group_by("device")
        .agg(pl.len(), pl.col("path").n_unique(), pl.col("confidence").mean())
        .sort(pl.col("device").is_null(), -pl.col("len").cast(pl.Int64), "device")
    )
    rows = [
        [_STRANGER if name is None else name, f"{count:,}", f"{files:,}", _share(name, confidence)]
        for name, count, files, confidence in summary.rows()
    ]
    silent = len(answers) - len(heard)
    notes = [f"Files with no signal: {silent:,}."] if silent else []
    header = ["device", "transmissions", "files", "mean confidence"]
    return [each, Table("Devices", header, rows, notes=notes)]


def _row(answer: Cell, timed: bool) -> list[str]:
    if not answer["windows"]:
        return [answer["path"], "", "", "(no signal)", "", ""]
    name = answer["path"] + ("" if answer["row"] is None else f", row {answer['row']}")
    place = "{start:.4f} {duration:.4f}" if timed else "{first_sample:,} {samples:,}"
    device = _STRANGER if answer["device"] is None else answer["device"]
    figures = [_share(answer["device"], answer["confidence"]), f"{answer['strangeness']:.2f}"]
    return [name, *place.format(**answer).split(), device, *figures]


def _share(device: str | None, confidence: float) -> str:
    return "" if device is None else f"{confidence:.2f}"
