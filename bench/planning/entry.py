"""A planned cell."""

import json
import textwrap
from dataclasses import dataclass, replace
from typing import Any

from rffbench.bench.planning.components import misfit
from rffbench.bench.results import cell_facts
from rffbench.bench.trials.spec import Cell, Component, Trial
from rffbench.datasets.types import Signal
from rffbench.reports.lines import counts_text
from rffbench.sweeps.space import Search, Settings


@dataclass(frozen=True)
class Entry:
    """A cell, its seeds, and what a table says about it."""

    cell: Cell
    seeds: range
    devices: tuple[str, ...]
    signal: Signal
    facts: dict[str, Any]
    search: Search | None  # if it is tuned
    candidate: int | None = None  # its number, if this is one of that search's

    @property
    def trials(self) -> list[Trial]:
        return [] if self.facts["skipped"] else [Trial(self.cell, seed) for seed in self.seeds]

    @property
    def name(self) -> str:
        what = f"{self.facts['row'] or self.facts['method']} {counts_text(self.facts)}"
        conditions = [self.facts[key] for key in ("backbone", "dataset", "budget")]
        conditions += [] if self.candidate is None else [f"candidate {self.candidate}"]
        return ", ".join(filter(None, [what, *conditions]))

    @property
    def data_summary(self) -> str:
        names = textwrap.shorten(", ".join(self.devices), 200, placeholder=" …")
        dataset, notes = self.facts["dataset"], self.facts["notes"]
        return f"{dataset} has {len(self.devices)} devices: {names}. {notes}".strip()

    @property
    def study(self) -> str:
        plain = f"{self.cell.method.name}-{self.cell.key}"
        return self.facts.get("study") or (
            f"{plain}-{self.search.digest}" if self.search else plain
        )

    def as_candidate(self, number: int, settings: Settings) -> "Entry":
        """With other values for some settings of its method and backbone."""

        def altered(component: Component, group: str) -> Component:
            values = component.settings.items()
            return replace(
                component, settings={k: settings.get(f"{group}.{k}", v) for k, v in values}
            )

        method, backbone = self.cell.method, self.cell.backbone
        cell = replace(
            self.cell,
            method=altered(method, method.name),
            backbone=backbone and altered(backbone, "backbone"),
        )
        try:
            skipped = objection(cell, self.signal)
        except ValueError as error:  # its settings do not go together
            skipped = str(error)
        changed = {key: v for key, v in settings.items() if v != self.cell.settings[key]}
        changed = json.loads(self.facts["changed"]) | changed
        facts = cell_facts(cell) | {"changed": json.dumps(changed), "skipped": skipped}
        facts = self.facts | facts | {"study": self.study}
        return replace(self, cell=cell, facts=facts, candidate=number)


def objection(cell: Cell, signal: Signal) -> str | None:
    """Why the cell cannot be trained on such windows, if it cannot."""
    reason: str | None = cell.method.build().objection(signal)
    return reason or (misfit(cell.backbone, signal) if cell.backbone else None)
