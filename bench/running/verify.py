"""Train a logged trial again from its record, and say what differs."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from rffbench.bench.errors import InputError, as_input_errors
from rffbench.bench.messages import Messages
from rffbench.bench.paths import user_path
from rffbench.bench.planning.loading import load
from rffbench.bench.planning.lookup import Kind, find, names_a_file, registered
from rffbench.bench.planning.machine import choose_machine
from rffbench.bench.planning.settings import resolve
from rffbench.bench.store.folder import Folder
from rffbench.bench.store.records import Record, read_by_id, read_curves
from rffbench.bench.trials.code import code_digest, source_digests
from rffbench.bench.trials.references import is_file
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.spec import Cell, Component, Trial
from rffbench.bench.workers.pool import Pool
from rffbench.datasets.registry import FILES
from rffbench.reports.text import printable

_KINDS: tuple[Kind, ...] = ("dataset", "method", "backbone")
_SHORTEST_ID = 6


@dataclass(frozen=True)
class Verdict:
    run_id: str
    identical: bool
    # For each of result, code, data, versions and hardware: what differs from the record.
    differences: dict[str, list[str]]

    def __str__(self) -> str:
        lines = [
            f"Run {self.run_id}: the result {'is identical' if self.identical else 'differs'}."
        ]
        for what, found in self.differences.items():
            lines += [f"  {what}: {each}" for each in found or ["the same"]]
        return "\n".join(map(printable, lines))


def verify_trial(
    folder: Folder, run_id: str, plugins: Sequence[str], dataset: str | None, messages: Messages
) -> Verdict:
    """`dataset` is where the files are now. Only `plugins` are run of the files that it names."""
    record = _find(folder, run_id)
    spec, recorded = record.spec, record.cell
    cell = _today(recorded, plugins, dataset, folder.cache)
    given = {f"hardware.{name}": value for name, value in spec["hardware"].items()}
    machine = choose_machine(cell.device, 1, given)
    messages.say(f"Training {cell.method.name} on {cell.dataset.name}, seed {record.seed}, again.")
    with closing(Pool(machine)) as pool:
        ((_, result),) = pool.run([Trial(cell, record.seed)])

    environment = record.tags | {"hardware.device": recorded.device}
    here = result.environment | {"hardware.device": cell.device}
    differences = {
        "result": list(_result_differences(record, result)),
        "code": _code_differences(spec.get("sources"), recorded, cell),
        "data": [] if cell.data == recorded.data else [f"the content of {cell.dataset.name}"],
        "versions": _changes(environment, here, "version."),
        "hardware": _changes(environment, here, "hardware."),
    }
    return Verdict(record.run_id, not differences["result"], differences)


def _find(folder: Folder, run_id: str) -> Record:
    folder.check_readable()
    found = read_by_id(folder, run_id.strip().lower()) if len(run_id) >= _SHORTEST_ID else []
    if len(found) != 1:
        raise InputError(
            f"run {run_id}: is not the id of one run in {folder.place}; give at least its first "
            f"{_SHORTEST_ID} characters, from `run_ids` in `bench report --format json`"
        )
    if not found[0].is_trial:
        raise InputError(f"run {run_id}: is no whole trial; give one of the runs nested under it")
    return found[0]


def _today(cell: Cell, plugins: Sequence[str], path: str | None, cache: Path) -> Cell:
    """The same spec, on the code, data and devices that there are now."""
    if path:
        if "path" not in cell.dataset.settings:
            raise InputError(f"--dataset {path}: the trial's {cell.dataset.name} has no files")
        settings = cell.dataset.settings | {"path": str(user_path(path).resolve())}
        cell = replace(cell, dataset=replace(cell.dataset, settings=settings))
    parts: dict[str, Any] = {
        kind: _trusted(kind, component, plugins)
        for kind in _KINDS
        if (component := getattr(cell, kind))
    }
    cell = replace(cell, **parts)
    if "cache" in cell.dataset.settings:  # a record does not choose where this command writes
        settings = cell.dataset.settings | {"cache": str(cache)}
        cell = replace(cell, dataset=replace(cell.dataset, settings=settings))
    place = cell.dataset.settings.get("path")
    if place and not Path(place).exists():
        raise InputError(f"{place}: no such file or folder; if it has moved, give --dataset PATH")
    with as_input_errors():
        data = cell.dataset.build().open().digest
    at_hand = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return replace(
        cell,
        data=data,
        code=code_digest(cell.dataset, cell.method, cell.backbone),
        device=cell.device if at_hand.get(cell.device) else "cpu",
    )


def _trusted(kind: Kind, component: Component, plugins: Sequence[str]) -> Component:
    """A store may come from anyone, so it cannot choose the code that runs."""
    reference, name = component.reference, component.reference.rpartition(":")[2]
    if reference not in (*registered(kind).values(), FILES):
        named = [each for each in plugins if names_a_file(each) and each.endswith(f":{name}")]
        if not named:
            remedy = "name it with --plugin FILE.py:" + name
            raise InputError(
                f"the trial's {kind} is the plug-in {reference}, and loading it runs its code: "
                f"if you trust it, {remedy if is_file(component.module) else 'install it'}"
            )
        reference = find(kind, named[0])[1]
    given = {f"{kind}.{key}": value for key, value in component.settings.items()}
    return Component(component.name, reference, resolve(load(reference), [kind], given, {}))


def _result_differences(record: Record, result: Result) -> Iterator[str]:
    if result.outcome != record.outcome:
        yield f"outcome: {record.outcome}, now {result.outcome} {result.cause}".strip()
        return
    curves: dict[str, list[tuple[int, float | None]]] = {}
    for _, name, windows, value in read_curves(record.folder, [record.run_id]):
        curves.setdefault(name, []).append((windows, value))
    for name, value in record.metrics.items():
        if name != "seconds" and name not in curves and result.metrics.get(name) != value:
            yield f"{name}: {value}, now {result.metrics.get(name)}"
    for name, points in curves.items():
        # A diverged curve ends in a NaN or an infinity, which MLflow does not keep as it is.
        end = -1 if record.outcome == "diverged" else None
        if points[:end] != result.curves.get(name, [])[:end]:
            yield f"the curve {name}"
    for side, matrix in record.artifact("confusion.json", missing={}).items():
        if side != "devices" and matrix != result.confusion.get(side):
            yield f"the confusion matrix on {side}"


def _code_differences(then: dict[str, str] | None, recorded: Cell, cell: Cell) -> list[str]:
    if cell.code == recorded.code:
        return []
    now = source_digests(cell.dataset, cell.method, cell.backbone)
    edited = [name for name, digest in now.items() if then and digest not in then.values()]
    return edited or [f"its digest: {recorded.code}, now {cell.code}"]


def _changes(then: dict[str, str], now: dict[str, str], prefix: str) -> list[str]:
    return [
        f"{key.removeprefix(prefix)}: {then[key]}, now {now[key]}"
        for key in sorted(then.keys() & now.keys())
        if key.startswith(prefix) and then[key] != now[key]
    ]
