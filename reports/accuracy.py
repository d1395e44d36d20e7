"""Lay a leaderboard out as tables: methods down, and label counts across."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from rffbench.reports.leaderboard import TABLE
from rffbench.reports.table import Table, published_note

Cell = dict[str, Any]
Line = dict[str, Cell]  # by label counts

# Beside a single count there is room for more: heading, column, decimals, and what it means.
_DETAILS = (
    ("captures", "capture_accuracy", 1, "Captures: accuracy on whole captures."),
    ("accepted", "accepted", 0, "Accepted: unlabelled windows with a pseudo-label at the end (%)."),
    ("right", "pseudo_label_accuracy", 0, "Right: correct ones among those (%)."),
    ("seconds", "seconds", 1, ""),
)
# These stand in for them where a paper gives its own.
_SPREAD = (
    ("deviation", "std", 1, ""),
    ("max", "max", 1, "Deviation and max: over the seeds."),
)


def accuracy_tables(cells: pl.DataFrame) -> Iterator[Table]:
    for group in cells.partition_by(*TABLE):
        yield _table(group.to_dicts())


def _table(cells: list[Cell]) -> Table:
    lines = _lines(cells)
    counts = list(dict.fromkeys(map(counts_text, cells)))
    details = _SPREAD if _any(cells, "published_max") else _DETAILS
    shown = [detail for detail in details if len(counts) == 1 and _any(cells, detail[1])]

    columns: list[tuple[str, str, Callable[[Cell], str]]] = []  # heading, counts, text
    for count in counts:
        columns.append((count, count, _accuracy))
        columns += [(heading, count, _figure(key, places)) for heading, key, places, _ in shown]
        if any(_published(cell) for cell in cells if counts_text(cell) == count):
            columns.append(("published", count, _published))
    rows = [
        [name, *(text(line[count]) if count in line else "" for _, count, text in columns)]
        for name, line in lines.items()
    ]
    bold = {
        (row, column)
        for row, line in enumerate(lines.values())
        for column, (_, count, text) in enumerate(columns, start=1)
        if text is _accuracy and count in line and line[count]["rank"] == 1
    }

    notes = [" ".join([_legend(cells[0]), *filter(None, (detail[3] for detail in shown))])]
    notes.append(_conditions(cells))
    for name, line in lines.items():
        for count, cell in line.items():
            notes += _remarks(name if len(counts) == 1 else f"{name} at {count}", cell)
    notes += dict.fromkeys(caveat for cell in cells for caveat in cell["caveats"].splitlines())
    notes += {published_note(c["published_source"]) for c in cells if _published(c)}
    title = "{dataset}: {score} accuracy (%), budget {budget}".format(**cells[0])
    return Table(title, ["method", *(heading for heading, *_ in columns)], rows, bold, notes)


def _lines(cells: list[Cell]) -> dict[str, Line]:
    """Named rows keep their order. Otherwise the best comes first, and the unranked last."""
    lines: dict[str, Line] = {}
    for cell in cells:
        lines.setdefault(_name(cell, cells), {})[counts_text(cell)] = cell
    if _any(cells, "row"):
        return lines

    def standing(name: str) -> tuple[int, float]:
        ranks = [cell["rank"] for cell in lines[name].values() if cell["rank"]]
        return len(lines[name]) - len(ranks), sum(ranks) / max(1, len(ranks))

    return {name: lines[name] for name in sorted(lines, key=standing)}


def _name(cell: Cell, cells: list[Cell]) -> str:
    """Its row's name, and whatever else tells it from the rest of that row."""
    row = [other for other in cells if other["row"] == cell["row"]]
    parts = [cell["row"]] if cell["row"] else []
    if not parts or len(_values(row, "method")) > 1:
        parts.append(cell["method"])
    backbone = cell["backbone"] if len(_values(row, "backbone")) > 1 else None
    return ": ".join(parts) + (f" on {backbone}" if backbone else "")


def _values(cells: list[Cell], key: str) -> list[Any]:
    return list(dict.fromkeys(cell[key] for cell in cells if cell[key] is not None))


def _any(cells: list[Cell], key: str) -> bool:
    return bool(_values(cells, key))


def counts_text(cell: Cell) -> str:
    labels = "all" if cell["labels"] is None else cell["labels"]
    return f"{labels} + {'rest' if cell['unlabeled'] is None else cell['unlabeled']}"


def _accuracy(cell: Cell) -> str:
    if cell["accuracy"] is None:
        return "skipped" if cell["skipped"] else "crashed"
    interval = "" if cell["ci95"] is None else f" ± {cell['ci95']:.1f}"
    mark = "† " if cell["unengaged"] or cell["failed"] else ""
    return f"{mark}{cell['accuracy']:.1f}{interval} ({cell['seeds']})"


def _figure(key: str, places: int) -> Callable[[Cell], str]:
    return lambda cell: "" if cell[key] is None else f"{cell[key]:.{places}f}"


def _published(cell: Cell) -> str:
    """In words, since a paper's ± is seldom a 95% interval."""
    parts = {"": "accuracy", "deviation ": "std", "max ": "max"}
    figures = {word: cell[f"published_{key}"] for word, key in parts.items()}
    return ", ".join(f"{word}{value:.2f}" for word, value in figures.items() if value is not None)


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


def _legend(cell: Cell) -> str:
    return (
        "Mean ± 95% interval (seeds), by labelled + unlabelled captures a device. "
        f"Chance is {100 / cell['devices']:.1f}."
    )


def _conditions(cells: list[Cell]) -> str:
    text = (
        "Split: {split}, with {scored_captures:,} {score} captures. Selection: {selection}. "
        "Window: {window} samples; {silence:.1f}% dropped as silence."
    ).format(**cells[0])
    if _any(cells, "row"):
        text += f" Method: {', '.join(_values(cells, 'method'))}."
    if backbones := _values(cells, "backbone"):
        text += f" Backbone: {', '.join(backbones)}."
    fixed = {f"{key}={value}" for cell in cells for key, value in json.loads(cell["fixed"]).items()}
    if fixed:
        text += f" Set: {', '.join(sorted(fixed))}."
    return f"{text} {cells[0]['notes']}".strip()
