"""Which stored cells a report shows. It loads no dataset and no plug-in to find out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from rffbench.backbones.registry import DEFAULTS
from rffbench.bench.errors import unknown
from rffbench.bench.paths import user_path
from rffbench.bench.planning.budget import Budget
from rffbench.bench.planning.lookup import names_a_file
from rffbench.bench.planning.search import for_method
from rffbench.bench.reporting.shelf import Stored
from rffbench.bench.trials.spec import Cell, Component
from rffbench.datasets.registry import FILES
from rffbench.reports.lines import setting_text
from rffbench.sweeps.experiment import Experiment, Pair, Row

_TRUTHS = {"yes": "true", "on": "true", "1": "true", "no": "false", "off": "false", "0": "false"}


def select(
    shelf: list[Stored], given: Experiment, experiment: Experiment | None, device: str | None
) -> Iterator[tuple[str, Stored]]:
    """Each match with the name of its row. `given` holds the options, and only those filter.

    An `experiment` admits its own cells alone, but at any budget and on any seeds.
    """
    stated = given.model_fields_set
    _check_keys(given.set, shelf)
    fitting = [
        replace(stored, trials=trials)
        for stored in shelf
        if (trials := _seeds(stored, given))
        and ("budget" not in stated or stored.cell.budget == Budget.parse(given.budget).windows)
        and (
            not (experiment or "unknown" in stated)
            or stored.cell.unknown == (experiment or given).unknown
        )
        and (not device or stored.cell.device == device.partition(":")[0])
        and _tuned_alike(stored, given, experiment)
    ]
    for row in (experiment or given).full_rows():
        for stored in fitting:
            if _fits(stored, row, exact=bool(experiment), any_dataset="dataset" not in stated):
                yield row.name, stored


def _check_keys(settings: Mapping[str, object], shelf: list[Stored]) -> None:
    held = {key for stored in shelf for key in stored.cell.settings}
    held |= {f"train.{name}" for stored in shelf for name in stored.cell.method.settings}
    for key in settings.keys() - held if held else ():
        raise unknown("setting in this store", key, sorted(held))


def _seeds(stored: Stored, given: Experiment) -> dict[int, Any]:
    """Those that were asked for, and that have the side to be shown."""
    last = given.seed_ids.stop if "seeds" in given.model_fields_set else float("inf")
    return {
        seed: trial
        for seed, trial in stored.trials.items()
        if given.first_seed <= seed < last
        and (not trial.metrics or f"{given.score}_accuracy" in trial.metrics)
    }


def _tuned_alike(stored: Stored, given: Experiment, experiment: Experiment | None) -> bool:
    stated, sweep, asked = given.model_fields_set, stored.sweep, experiment or given
    if not sweep:
        return not asked.tunes and "sampler" not in stated
    if "trials" in stated and given.trials != (sweep["facts"]["trials"] or "all"):
        return False
    if "sampler" in asked.model_fields_set and asked.sampler != sweep["sampler"]:
        return False
    space = for_method(asked.space, stored.cell.method.name)
    return all(
        sweep["space"].get(key) == dimension.model_dump()
        for key, dimension in space.items()
        if key in stored.cell.settings and key not in stored.changed
    )


def _fits(stored: Stored, row: Row, exact: bool, any_dataset: bool) -> bool:
    cell = stored.cell
    wanted = for_method(row.set, cell.method.name)
    return (
        ((any_dataset and not exact) or _is_dataset(row.dataset, cell.dataset))
        and _among(row.method, cell.method)
        and _has_backbone(cell, row.backbone, exact)
        and any(_has_counts(cell, pair) for pair in row.pairs)
        and _split_alike(cell, row, exact)
        and all(_has_setting(stored, key, value) for key, value in wanted.items())
        and not (exact and stored.changed.keys() - wanted.keys() - {"dataset.path"})
    )


def _is_dataset(name: str, dataset: Component) -> bool:
    return _among([name], dataset) or _same("dataset.path", name, dataset.settings.get("path"))


def _among(names: list[str] | None, component: Component) -> bool:
    plain = [name.rpartition(":")[2] if names_a_file(name) else name for name in names or ()]
    return not names or "all" in names or component.name in plain


def _has_backbone(cell: Cell, names: list[str] | None, exact: bool) -> bool:
    if not cell.backbone:
        return exact or not names
    usual = [each[Budget(cell.budget).size == "short"] for each in DEFAULTS.values()]
    return _among(names or (usual if exact else None), cell.backbone)


def _has_setting(stored: Stored, key: str, value: object) -> bool:
    """One of another method is beside the point. One that was tuned has no single value."""
    cell = stored.cell
    if key not in cell.settings:
        return not key.startswith("dataset.") and not (
            cell.backbone and key.startswith("backbone.")
        )
    tuned = stored.sweep and key in stored.sweep["space"]
    return not tuned and _same(key, value, cell.settings[key])


def _has_counts(cell: Cell, pair: Pair) -> bool:
    return all(
        asked is None or held == (asked if isinstance(asked, int) else None)
        for asked, held in zip(pair, (cell.labels, cell.unlabeled), strict=True)
    )


def _split_alike(cell: Cell, row: Row, exact: bool) -> bool:
    by, tested = next(iter(row.test_on.items()), (row.split_by, []))
    where = {column: sorted(set(values)) for column, values in row.where.items()}
    pairs = [
        (by, cell.rule.by),
        (sorted(set(tested)), list(cell.rule.test_on)),
        (where, cell.where),
    ]
    unstated = exact and cell.dataset.reference == FILES  # a public set has a split of its own
    return all(asked == held for asked, held in pairs if asked or unstated)


def _same(key: str, asked: object, held: object) -> bool:
    if key == "dataset.path":
        return str(user_path(str(asked)).resolve()) == held
    text = setting_text(asked).lower()
    if isinstance(held, bool):
        return _TRUTHS.get(text, text) == setting_text(held)
    try:
        return float(text) == float(setting_text(held))
    except ValueError:
        return text == setting_text(held).lower()
