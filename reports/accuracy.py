"""Lay a leaderboard's table out: methods down, and label counts across."""

from collections.abc import Callable, Iterator

from rffbench.reports.lines import Cell, Line, count_columns, lines_of, values
from rffbench.reports.notes import notes_for
from rffbench.reports.table import Table

Text = Callable[[Cell], str]

# Beside a single count there is room for more: heading, column, decimals, and what it means.
_DETAILS = (
    ("captures", "capture_accuracy", 1, "Captures: accuracy on whole captures."),
    ("accepted", "accepted", 0, "Accepted: unlabelled windows with a pseudo-label at the end (%)."),
    ("right", "pseudo_label_accuracy", 0, "Right: correct ones among those (%)."),
    ("seconds", "seconds", 1, ""),
)
# These stand at every count.
_REJECTION = (
    ("AUROC", "auroc", 3, "AUROC: of telling strangers' captures from known devices'."),
    ("strangers", "strangers_rejected", 0, "Strangers and known: captures rejected (%),"),
    ("known", "known_rejected", 0, "at a threshold that rejects 5% of the known on validation."),
)
# These stand in for the first where a paper gives its own.
_SPREAD = (
    ("deviation", "std", 1, ""),
    ("max", "max", 1, "Deviation and max: over the seeds."),
)


def accuracy_table(cells: list[Cell]) -> Table:
    lines, counts = lines_of(cells), count_columns(cells)
    details = _SPREAD if values(cells, "published_max") else _DETAILS
    offered = _REJECTION + (details if len(counts) == 1 else ())
    shown = [detail for detail in offered if values(cells, detail[1])]
    extra = [(heading, figure(key, places)) for heading, key, places, _ in shown]
    columns = [
        (heading, count, text)
        for count, column in counts.items()
        for heading, text in _columns(count, column, extra)
    ]
    rows = [
        [
            _marked(name, line),
            *(text(line[count]) if count in line else "" for _, count, text in columns),
        ]
        for name, line in lines.items()
    ]
    bold = {
        (row, column)
        for row, line in enumerate(lines.values())
        for column, (_, count, text) in enumerate(columns, start=1)
        if text is _accuracy and count in line and line[count]["best"]
    }
    return Table(
        title(cells[0], "{score} accuracy (%)".format(**cells[0])),
        ["method", *(heading for heading, *_ in columns)],
        rows,
        bold,
        notes_for(cells, [meaning for *_, meaning in shown if meaning]),
        groups=[count for _, count, _ in columns],
    )


def title(cell: Cell, what: str) -> str:
    variant = f" ({cell['variant']})" if cell["variant"] else ""
    over = f"{cell['trials']} candidates" if cell["trials"] else "the whole grid"
    tuned = "" if cell["trials"] is None else f", tuned over {over}"
    return f"{cell['dataset']}{variant}: {what}, budget {cell['budget']}{tuned}"


def figure(key: str, places: int) -> Text:
    return lambda cell: "" if cell[key] is None else f"{cell[key]:.{places}f}"


def _columns(
    count: str, cells: list[Cell], extra: list[tuple[str, Text]]
) -> Iterator[tuple[str, Text]]:
    if cells[0]["trials"] is not None:
        yield from ((f"{count} default", _default), (f"{count} tuned", _accuracy))
    else:
        yield count, _accuracy
    if any(cell["failures"] for cell in cells):
        yield "failed", _failures
    yield from extra
    if any(map(_published, cells)):
        yield "published", _published


def _marked(name: str, line: Line) -> str:
    return f"{name} (ceiling)" if any(cell["ceiling"] for cell in line.values()) else name


def _mean(accuracy: float, interval: float | None, seeds: int) -> str:
    return f"{accuracy:.1f}{'' if interval is None else f' ± {interval:.1f}'} ({seeds})"


def _accuracy(cell: Cell) -> str:
    if cell["accuracy"] is None:
        return "skipped" if cell["skipped"] else "crashed"
    mark = "† " if cell["unengaged"] or cell["failed"] or cell["declined"] else ""
    return mark + _mean(cell["accuracy"], cell["ci95"], cell["seeds"])


def _default(cell: Cell) -> str:
    if cell["default_accuracy"] is None:
        return "" if cell["skipped"] else "crashed"
    return _mean(cell["default_accuracy"], cell["default_ci95"], len(cell["default_per_seed"]))


def _failures(cell: Cell) -> str:
    return f"{cell['collapsed']} of {cell['seeds']}" if cell["seeds"] else ""


def _published(cell: Cell) -> str:
    """A deviation is named, since a ± elsewhere in the table is a 95% interval."""
    parts = {"": "accuracy", " ± ": "error", ", deviation ": "std", ", max ": "max"}
    figures = {word: cell[f"published_{key}"] for word, key in parts.items()}
    text = "".join(f"{word}{value:.2f}" for word, value in figures.items() if value is not None)
    return text.removeprefix(", ")
