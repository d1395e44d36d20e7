"""The command lines that reproduce stored cells."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from rffbench.bench.planning.budget import Budget
from rffbench.bench.reporting.shelf import Stored
from rffbench.bench.trials.references import is_file
from rffbench.bench.trials.spec import Cell, Component
from rffbench.datasets.registry import FILES
from rffbench.reports.lines import setting_text

Request = dict[str, Any]  # the options of a command, and its "experiment"

_COUNTS = ("labels", "unlabeled", "counts")


def commands_for(shown: list[Stored], request: Request) -> list[str]:
    """For each, the lines that train it, shared with others where one line can train several.

    `request` is the report's own.
    """
    requests = [_request(stored, request) for stored in shown]
    for key in ("counts", "method"):
        _merge(requests, key)
    return ["\n".join(_line(each | seeds) for seeds in _seed_ranges(each)) for each in requests]


def _request(stored: Stored, report: Request) -> Request:
    cell = stored.cell
    own = {
        "budget": Budget(cell.budget).name,
        "seeds": list(stored.trials),
        "score": report.get("score"),
        "device": cell.device,
    }
    if stored.sweep:
        asked = stored.sweep["request"]
        return {"verb": "sweep", **asked, **own, "set": asked.get("set", {}) | _hardware(cell)}
    counts = "+".join("all" if n is None else str(n) for n in (cell.labels, cell.unlabeled))
    if report.get("experiment"):
        asked = {key: value for key, value in report.items() if key not in _COUNTS}
        asked |= {
            part: [_name(each)]
            for part in ("method", "backbone")
            if part in asked and (each := getattr(cell, part))
        }
        asked |= {"dataset": _dataset(cell)} if asked.get("dataset") == cell.dataset.name else {}
        settings = asked.get("set", {}) | _hardware(cell)
        return {"verb": "run", **asked, "counts": [counts], **own, "set": settings}
    return {
        "verb": "run",
        "dataset": _dataset(cell),
        "method": [_name(cell.method)],
        "backbone": cell.backbone and _name(cell.backbone),
        "counts": [counts],
        **own,
        "test_on" if cell.rule.test_on else "split_by": (
            {cell.rule.by: cell.rule.test_on} if cell.rule.test_on else cell.rule.by
        ),
        "where": cell.where,
        "unknown": cell.unknown or None,
        "set": stored.changed | _hardware(cell),
    }


def _dataset(cell: Cell) -> str:
    dataset = cell.dataset
    return str(dataset.settings["path"]) if dataset.reference == FILES else _name(dataset)


def _name(component: Component) -> str:
    return component.reference if is_file(component.module) else component.name


def _hardware(cell: Cell) -> dict[str, object]:
    """The default precision depends on the machine, so it is always stated."""
    threads = {"hardware.threads": cell.hardware.threads} if cell.hardware.threads > 1 else {}
    return {"hardware.precision": cell.hardware.precision, **threads}


def _merge(requests: list[Request], key: str) -> None:
    """Those that differ in this list alone get the union of theirs."""
    alike = defaultdict(list)
    for request in requests:
        if request["verb"] == "run" and request.get(key):
            alike[repr(request | {key: None})].append(request)
    for group in alike.values():
        union = list(dict.fromkeys(value for request in group for value in request[key]))
        for request in group:
            request[key] = (
                sorted(union, key=lambda text: (len(text), text)) if key == "counts" else union
            )


def _seed_ranges(request: Request) -> Iterator[Request]:
    usual = None if request.get("experiment") else 0  # an experiment may have its own first seed
    for _, unbroken in groupby(enumerate(request["seeds"]), key=lambda pair: pair[1] - pair[0]):
        first, *rest = (seed for _, seed in unbroken)
        yield {"seeds": 1 + len(rest), "first_seed": None if first == usual else first}


def _line(request: Request) -> str:
    options = dict(request)
    words = ["bench", options.pop("verb"), *filter(None, [options.pop("experiment", None)])]
    for name, value in options.items():
        option = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{option}" if value else f"--no-{option}")
        elif isinstance(value, Mapping):
            words += [w for k, v in value.items() for w in (f"--{option}", f"{k}={_text(v)}")]
        elif value is not None:
            words += [f"--{option}", _text(value)]
    return shlex.join(words)


def _text(value: object) -> str:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return setting_text(value)
    return ",".join(map(_text, value))
