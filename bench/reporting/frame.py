"""From stored cells to the frame of trials that `reports` takes."""

import json
import re
from collections import Counter, defaultdict

import polars as pl

from rffbench.bench.reporting.commands import Request, commands_for
from rffbench.bench.reporting.shelf import Stored
from rffbench.bench.results import Facts, cell_facts, experiment_facts, trial_row
from rffbench.reports.leaderboard import TABLE, TRIAL_SCHEMA
from rffbench.reports.lines import setting_text
from rffbench.reports.text import printable
from rffbench.sweeps.experiment import Experiment

_SHARES = re.compile(r", \d+:\d+:\d+ over the seeds$")  # of one command's seeds only


def trial_frame(
    matches: list[tuple[str, Stored]], experiment: Experiment, request: Request, all_versions: bool
) -> pl.DataFrame:
    """`matches` are named by their rows. Older versions are counted, unless asked for."""
    current = {(row, stored.cell.key) for row, stored in matches}
    older: Counter[tuple[str, str, object]] = Counter()
    shown = []
    for row, stored in matches:
        if stored.newer and not all_versions and (row, stored.newer.cell.key) in current:
            older[_place(row, stored.newer)] += len(stored.trials)
        else:
            shown.append((row, stored))

    facts = [
        _facts(stored, experiment.score, named=bool(row))
        | experiment_facts(stored.cell, row, experiment)
        | {"older_trials": older.pop(_place(row, stored), 0)}
        for row, stored in shown
    ]
    _align(facts, [stored.signals for _, stored in shown])
    tables = defaultdict(list)
    for (_, stored), each in zip(shown, facts, strict=True):
        tables[tuple(each.get(key) for key in TABLE)].append((stored, each))
    rows = [row for table in tables.values() for row in _rows(table, request)]
    others = [key for key in TABLE if key != "scored_captures"]
    mean = pl.col("scored_captures").mean().over(others).round().cast(pl.Int64)
    return pl.DataFrame(rows, schema=TRIAL_SCHEMA).with_columns(mean)


def _place(row: str, stored: Stored) -> tuple[str, str, object]:
    return row, stored.cell.key, stored.sweep and stored.sweep["facts"]["selection"]


def _facts(stored: Stored, side: str, named: bool) -> Facts:
    """Named rows may differ in the dataset's settings. Elsewhere those make another table."""
    cell, params = stored.cell, stored.example.params
    variant = [
        f"{key.removeprefix('dataset.')}={setting_text(value)}"
        for key, value in stored.changed.items()
        if key.startswith(("dataset.", "scenario.")) and key != "dataset.path" and not named
    ]
    return (
        cell_facts(cell)
        | {name: params[name] for name in ("budget", "notes", "selection", "window")}
        | {
            "variant": printable(", ".join(variant)) or None,
            "data": cell.data,
            "unknown": cell.unknown,
            "score": side,
            "split": _SHARES.sub("", params["split"]),
            "silence": float(params["silence"]),
            "devices": int(params["devices"]),
            "changed": json.dumps(stored.changed),
            "caveats": stored.example.spec.get("caveats", ""),
            "outdated": stored.newer is not None,
        }
        | (stored.sweep["facts"] if stored.sweep else {})
    )


def _align(facts: list[Facts], digests: list[str]) -> None:
    """The same files under two paths are one dataset, and other signals under one name are two."""
    names = {each["data"]: each["dataset"] for each in facts if each["data"]}
    for each in facts:
        each["dataset"] = names.get(each["data"], each["dataset"])
    namesakes = defaultdict(list)
    for each, digest in zip(facts, digests, strict=True):
        namesakes[tuple(map(each.get, ("dataset", "variant", "row", "budget", "at")))].append(
            (each, digest)
        )
    for group in namesakes.values():
        for each, digest in group if len({digest for _, digest in group}) > 1 else ():
            each["variant"] = ", ".join(filter(None, [each["variant"], f"data {digest[:8]}"]))


def _rows(table: list[tuple[Stored, Facts]], request: Request) -> list[Facts]:
    commands, rows = commands_for([stored for stored, _ in table], request), []
    fixed = _fixed([stored for stored, _ in table])
    mixed = _mixed_code([stored for stored, _ in table if not stored.newer])
    for (stored, facts), command in zip(table, commands, strict=True):
        facts["caveats"] = "\n".join(filter(None, [facts["caveats"], mixed]))
        facts |= {"command": command, "fixed": json.dumps(fixed)}
        for trial in stored.trials.values():
            row = trial_row(facts, trial, stored.defaults)
            rows.append(row | {"scored_captures": round(row.get("captures", 0)) or None})
    return rows


def _mixed_code(table: list[Stored]) -> str:
    """A warning, if code that they share was edited between their trainings."""
    versions = defaultdict(set)
    for stored in table:
        for module, digest in stored.sources.items():
            versions[module].add(digest)
    edited = [module for module, digests in versions.items() if len(digests) > 1]
    if not edited:
        return ""
    names = ", ".join(edited[:3]) + (", …" if len(edited) > 3 else "")
    return f"These cells ran on different versions of {names}; train them again to compare fairly."


def _fixed(table: list[Stored]) -> dict[str, object]:
    """The changed settings that no line's name will show, since they do not vary."""
    held = defaultdict(set)
    for stored in table:
        for key, value in stored.cell.settings.items():
            held[key].add(repr(value))
    changed = (pair for stored in table for pair in stored.changed.items())
    return {k: v for k, v in changed if len(held[k]) == 1 and k != "dataset.path"}
