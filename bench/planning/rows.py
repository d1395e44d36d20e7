"""Give each row of an experiment its dataset, methods and backbones, with their settings."""

from dataclasses import dataclass

from rffbench.backbones.registry import DEFAULTS
from rffbench.bench.planning import components
from rffbench.bench.planning.budget import Budget
from rffbench.bench.trials.spec import Component
from rffbench.datasets.dataset import Dataset
from rffbench.methods.registry import METHODS
from rffbench.sweeps.experiment import Experiment, Row


@dataclass(frozen=True)
class ResolvedRow:
    row: Row
    source: Component
    dataset: Dataset
    methods: list[Component]
    backbones: list[Component]


def resolve_rows(experiment: Experiment, budget: Budget) -> list[ResolvedRow]:
    rows = experiment.full_rows()
    # A dataset may be slow to open, so what can be checked without it comes first.
    methods = [
        [components.method_component(name, row.set, budget) for name in _method_names(row)]
        for row in rows
    ]
    given = {key: value for row in rows for key, value in row.set.items()}
    components.check_settings(given, [row.dataset for row in rows])
    sources = [components.dataset_component(row.dataset, row.set, budget) for row in rows]

    opened: dict[str, Dataset] = {}
    resolved = []
    for row, source, row_methods in zip(rows, sources, methods, strict=True):
        if repr(source) not in opened:
            opened[repr(source)] = source.build().open()
        dataset = opened[repr(source)]
        names = row.backbone or [DEFAULTS[dataset.signal.kind][budget.size == "short"]]
        backbones = [components.backbone_component(name, row.set, budget) for name in names]
        resolved.append(ResolvedRow(row, source, dataset, row_methods, backbones))
    components.check_backbone_settings(given, [b for each in resolved for b in each.backbones])
    return resolved


def _method_names(row: Row) -> list[str]:
    return list(METHODS) if row.method is None or row.method == ["all"] else row.method
