"""Lay frames out as tables of plain text, which `formats` then writes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from rffbench.reports.leaderboard import TABLE

Cell = dict[str, Any]

# Beside a single column of accuracies there is room for these: heading, column, decimals.
_DETAILS = (
    ("captures", "capture_accuracy", 1),
    ("accepted", "accepted", 0),
    ("right", "pseudo_label_accuracy", 0),
    ("seconds", "seconds", 1),
)


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    bold: set[tuple[int, int]] = field(default_factory=set)  # row, column
    notes: list[str] = field(default_factory=list)
    numeric: bool = True  # all columns but the first


def leaderboard_tables(cells: pl.DataFrame) -> Iterator[Table]:
    """Methods down, best first, and label counts across."""
    for group in cells.partition_by(*TABLE):
        yield _table(group.to_dicts())


def component_tables(components: pl.DataFrame) -> Iterator[Table]:
    for component in components.to_dicts():
        rows = [[each["key"], each["default"], each["help"]] for each in component["settings"]]
        title = "{kind} {name}: {summary}".format(**component)
        yield Table(title, ["setting", "default", "meaning"], rows, numeric=False)


def _table(cells: list[Cell]) -> Table:
    one_backbone = len({cell["backbone"] for cell in cells} - {None}) <= 1
    columns = list(dict.fromkeys(map(_counts, cells)))
    by_row: dict[str, dict[str, Cell]] = {}
    for cell in cells:
        by_row.setdefault(_row_name(cell, one_backbone), {})[_counts(cell)] = cell
    details = [d for d in _DETAILS if len(columns) == 1 and any(c[d[1]] is not None for c in cells)]

    rows: list[list[str]] = []
    bold: set[tuple[int, int]] = set()
    remarks: list[str] = []
    for name, row in sorted(by_row.items(), key=lambda item: _standing(list(item[1].values()))):
        texts = [_accuracy(row[column]) if column in row else "" for column in columns]
        for column, cell in row.items():
            texts += ["" if cell[key] is None else f"{cell[key]:.{n}f}" for _, key, n in details]
            bold |= {(len(rows), 1 + columns.index(column))} if cell["rank"] == 1 else set()
            remarks += _remarks(name if len(columns) == 1 else f"{name} at {column}", cell)
        rows.append([name, *texts])

    headings = [heading for heading, *_ in details]
    notes = [_legend(cells[0], headings), _conditions(cells, one_backbone), *remarks]
    notes += dict.fromkeys(f"{c['method']} {c['caveat']}." for c in cells if c["caveat"])
    title = "{dataset}: {score} accuracy (%), budget {budget}".format(**cells[0])
    return Table(title, ["method", *columns, *headings], rows, bold, notes)


def _row_name(cell: Cell, one_backbone: bool) -> str:
    if one_backbone or not cell["backbone"]:
        return str(cell["method"])
    return f"{cell['method']} on {cell['backbone']}"


def _counts(cell: Cell) -> str:
    labels = "all" if cell["labels"] is None else cell["labels"]
    return f"{labels} + {'rest' if cell['unlabeled'] is None else cell['unlabeled']}"


def _standing(row: list[Cell]) -> tuple[int, float]:
    """Rows go by their mean rank, and those with a cell that has none go last."""
    ranks = [cell["rank"] for cell in row if cell["rank"]]
    return len(row) - len(ranks), sum(ranks) / max(1, len(ranks))


def _accuracy(cell: Cell) -> str:
    if cell["accuracy"] is None:
        return "skipped" if cell["skipped"] else "crashed"
    interval = "" if cell["ci95"] is None else f" ± {cell['ci95']:.1f}"
    mark = "† " if cell["unengaged"] or cell["failed"] else ""
    return f"{mark}{cell['accuracy']:.1f}{interval} ({cell['seeds']})"


def _remarks(name: str, cell: Cell) -> Iterator[str]:
    of = f"of {cell['seeds'] + cell['crashed']}"
    if cell["skipped"]:
        yield f"{name} was skipped: {cell['skipped']}."
    if cell["unengaged"]:
        yield f"† {name}: its unlabelled loss never engaged in {cell['unengaged']} {of} trials."
    if cell["diverged"]:
        yield f"† {name}: {cell['diverged']} {of} trials diverged, and score chance."
    if cell["crashed"]:
        yield f"† {name} is not ranked: {cell['crashed']} {of} trials crashed ({cell['cause']})."


def _legend(cell: Cell, headings: list[str]) -> str:
    legend = (
        "Mean ± 95% interval (seeds), by labelled + unlabelled captures a device. "
        f"Chance is {100 / cell['devices']:.1f}."
    )
    if "captures" in headings:
        legend += " Captures: accuracy on whole captures."
    if "accepted" in headings:
        legend += " Accepted: unlabelled windows with a pseudo-label at the end (%)."
    if "right" in headings:
        legend += " Right: correct ones among those (%)."
    return legend


def _conditions(cells: list[Cell], one_backbone: bool) -> str:
    text = (
        "Split: {split}, with {scored_captures:,} {score} captures. Selection: {selection}. "
        "Window: {window} samples; {silence:.1f}% dropped as silence."
    ).format(**cells[0])
    backbone = next((cell["backbone"] for cell in cells if cell["backbone"]), None)
    if backbone and one_backbone:
        text += f" Backbone: {backbone}."
    fixed = {f"{key}={value}" for cell in cells for key, value in json.loads(cell["fixed"]).items()}
    if fixed:
        text += f" Set: {', '.join(sorted(fixed))}."
    return f"{text} {cells[0]['notes']}".strip()
