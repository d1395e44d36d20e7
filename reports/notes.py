"""What is said under a table of accuracies."""

import json
import shlex
from collections.abc import Iterator

from rffbench.reports.lines import Cell, count_columns, lines_of, setting_text, values
from rffbench.reports.significance import FEWEST_SEEDS, LEVEL, describe_test
from rffbench.reports.table import published_note


def notes_for(cells: list[Cell], meanings: list[str]) -> list[str]:
    """`meanings` explain further columns."""
    notes = [" ".join([*_legend(cells), *meanings]), " ".join(_conditions(cells))]
    one_count = len(count_columns(cells)) == 1
    for name, line in lines_of(cells).items():
        for count, cell in line.items():
            notes += _remarks(name if one_count else f"{name} at {count}", cell)
    notes += dict.fromkeys(caveat for cell in cells for caveat in cell["caveats"].splitlines())
    notes += map(published_note, values(cells, "published_source"))
    if older := sum(cell["older_trials"] or 0 for cell in cells):
        notes.append(f"{older:,} trials ran on older code; --all-versions shows them.")
    if any(cell["outdated"] for cell in cells):
        notes.append("Cells that ran on older code are not ranked.")
    return notes


def _legend(cells: list[Cell]) -> Iterator[str]:
    counts = "labelled + unlabelled captures a device"
    by = f"{cells[0]['across']}, at the title's {counts}" if cells[0]["across"] else counts
    yield f"Mean ± 95% interval (seeds), by {by}."
    yield f"Chance is {100 / cells[0]['devices']:.1f}."
    if values(cells, "p_best"):
        yield (
            f"Bold: the best, and all that {describe_test(cells)} with Holm's correction cannot "
            f"tell from it at {LEVEL:.0%}."
        )
        if any(cell["p_best"] is None and (cell["rank"] or 0) > 1 for cell in cells):
            yield f"A cell that shares under {FEWEST_SEEDS} seeds with the best is not tested."
    elif len(values(cells, "line")) > 1:
        yield f"Bold: the best mean, untested under {FEWEST_SEEDS} seeds."
    if any(cell["failures"] for cell in cells):
        yield "Failed: trials that diverged, or scored under twice chance."


def _conditions(cells: list[Cell]) -> Iterator[str]:
    first = cells[0]
    scored = first["scored_captures"] and ", with {scored_captures:,} {score} captures"
    yield f"Split: {first['split']}{(scored or '').format(**first)}."
    if first["unknown"]:
        yield f"Each seed holds {first['unknown']} devices out as strangers."
    if values(cells, "auroc") and not values(cells, "known_rejected"):
        yield "With no validation side, there is no threshold to reject them at."
    yield f"Selection: {first['selection']}."
    if spent := values(cells, "validation_labels"):
        yield f"Tuning spent {max(spent):,} more labels, on validation."
    yield "Window: {window} samples; {silence:.1f}% dropped as silence.".format(**first)
    if values(cells, "row"):
        yield f"Method: {', '.join(values(cells, 'method'))}."
    if backbones := values(cells, "backbone"):
        yield f"Backbone: {', '.join(backbones)}."
    fixed = {pair for cell in cells for pair in _assignments(cell["fixed"])}
    if fixed:
        yield f"Set: {', '.join(sorted(fixed))}."
    if first["notes"]:
        yield first["notes"]


def _remarks(name: str, cell: Cell) -> Iterator[str]:
    of = f"of {cell['seeds'] + cell['crashed'] + cell['declined']}"
    if cell["skipped"]:
        yield f"{name} was skipped: {cell['skipped']}."
    elif cell["declined"]:
        yield f"† {name} is not ranked: it skipped {cell['declined']} {of} seeds ({cell['cause']})."
    if cell["unengaged"]:
        yield f"† {name}: its unlabelled loss never engaged in {cell['unengaged']} {of} trials."
    if cell["diverged"]:
        yield f"† {name}: {cell['diverged']} {of} trials diverged, and score chance."
    if cell["crashed"]:
        yield f"† {name} is not ranked: {cell['crashed']} {of} trials crashed ({cell['cause']})."
    if cell["winner"]:
        yield _winner(name, cell)


def _winner(name: str, cell: Cell) -> str:
    fates = {"pruned": cell["pruned"], "failed": cell["failed_candidates"]}
    ended = "".join(f", {count} {fate}" for fate, count in fates.items() if count)
    options = " ".join(f"--set {shlex.quote(pair)}" for pair in _assignments(cell["winner"]))
    if cell["candidates"] == 1:
        return f"{name} has no setting to tune."
    return f"Best of {name} ({cell['candidates']} candidates{ended}): {options or 'its defaults'}"


def _assignments(settings: str) -> list[str]:
    return [f"{key}={setting_text(value)}" for key, value in json.loads(settings).items()]
