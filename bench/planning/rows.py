"""Give each row of an experiment its dataset, methods and backbones, with their settings."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rffbench.backbones.registry import BACKBONES, DEFAULTS
from rffbench.bench.errors import InputError, unknown
from rffbench.bench.planning import components
from rffbench.bench.planning.budget import Budget
from rffbench.bench.planning.lookup import Kind
from rffbench.bench.trials.spec import Component
from rffbench.datasets.dataset import Dataset
from rffbench.methods.registry import METHODS, ON_REQUEST, USUAL
from rffbench.sweeps.experiment import Experiment, Row


@dataclass(frozen=True)
class ResolvedRow:
    row: Row
    source: Component
    dataset: Dataset
    methods: list[Component]
    backbones: list[Component]


def resolve_rows(
    experiment: Experiment, budget: Budget, cache: Path | None = None
) -> list[ResolvedRow]:
    rows = experiment.full_rows()
    # A dataset may be slow to open, so what can be checked without it comes first.
    methods = [
        [components.method_component(name, row.set, budget) for name in _method_names(row)]
        for row in rows
    ]
    given = {key: value for row in rows for key, value in row.set.items()}
    components.check_settings(given, [named for row in rows for named in _named(row)])
    sources = [components.dataset_component(row.dataset, row.set, budget, cache) for row in rows]

    opened: dict[str, Dataset] = {}
    resolved = []
    for row, source, row_methods in zip(rows, sources, methods, strict=True):
        if repr(source) not in opened:
            opened[repr(source)] = source.build().open()
        dataset = opened[repr(source)]
        names = row.backbone or [DEFAULTS[dataset.signal.kind][budget.size == "short"]]
        backbones = [components.backbone_component(name, row.set, budget) for name in names]
        resolved.append(ResolvedRow(row, source, dataset, row_methods, backbones))
    _check_names(experiment, resolved)
    _check_effect([key for key in given if key.startswith("backbone.")], resolved, "this run")
    for own, each in zip(experiment.rows, resolved, strict=False):
        _check_effect(own.set, [each], f"row {own.name!r}")
        if own.batch and experiment.measure != "size":
            raise InputError(
                f"row {own.name!r}: batch is for sizes; did you mean train.batch_size?"
            )
    return resolved


def _check_effect(keys: Iterable[str], rows: list[ResolvedRow], place: str) -> None:
    """Or a line of a table would claim a difference that it does not have."""
    used = [("dataset", row.source) for row in rows]
    used += [("backbone", backbone) for row in rows for backbone in row.backbones]
    used += [(group, m) for row in rows for m in row.methods for group in ("train", m.name)]
    effective = {f"{group}.{name}" for group, component in used for name in component.settings}
    for key in keys:
        if key not in effective and not key.startswith(("hardware.", "scenario.")):
            names = ", ".join(dict.fromkeys(component.name for _, component in used))
            raise InputError(f"{key} has no effect on {place}, which uses {names}")


def _check_names(experiment: Experiment, rows: list[ResolvedRow]) -> None:
    used = {
        "methods": {(m.name, m.reference) for row in rows for m in row.methods},
        "backbones": {(b.name, b.reference) for row in rows for b in row.backbones},
    }
    for kind, pairs in used.items():
        for name, count in Counter(name for name, _ in pairs).items():
            if count > 1:
                raise InputError(f"two {kind} are named {name!r}; rename one's class")
    plain = {*METHODS, *BACKBONES, *(name for pairs in used.values() for name, _ in pairs)}
    lines = [row.name for row in experiment.rows] or sorted(plain)
    for entry in experiment.published:
        if entry.name not in lines:
            raise unknown("name in published", entry.name, lines)


def _named(row: Row) -> Iterator[tuple[Kind, str]]:
    yield "dataset", row.dataset
    yield from (("method", name) for name in _method_names(row))
    yield from (("backbone", name) for name in row.backbone or ())


def _method_names(row: Row) -> list[str]:
    every = [name for name in METHODS if name not in ON_REQUEST]
    return [name for each in row.method or USUAL for name in (every if each == "all" else [each])]
