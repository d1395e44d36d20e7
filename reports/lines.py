"""Name a table's lines and columns."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

Cell = dict[str, Any]  # a row of a leaderboard
Line = dict[str, Cell]  # by label counts

# What else can tell two cells of one name and count apart.
_LAST_RESORTS = ("device", "code", "study", "cell")


def counts_text(cell: Cell) -> str:
    """What heads a cell's column: its counts, unless a setting goes across."""
    if cell.get("across"):
        return f"{cell['across'].rpartition('.')[2]}={cell['at']:g}"
    labels = "all" if cell["labels"] is None else cell["labels"]
    return f"{labels} + {'rest' if cell['unlabeled'] is None else cell['unlabeled']}"


def count_columns(cells: list[Cell]) -> dict[str, list[Cell]]:
    """The cells of each pair of counts, from the fewest labels up."""
    columns = defaultdict(list)
    for cell in sorted(cells, key=_count_order):
        columns[counts_text(cell)].append(cell)
    return columns


def lines_of(cells: list[Cell]) -> dict[str, Line]:
    """Named rows keep their order. Otherwise the best comes first, and the unranked last."""
    lines: dict[str, Line] = defaultdict(dict)
    for cell in cells:
        lines[cell["line"]][counts_text(cell)] = cell
    if values(cells, "row"):
        return dict(lines)

    def standing(name: str) -> tuple[int, float]:
        ranks = [cell["rank"] for cell in lines[name].values() if cell["rank"]]
        return len(lines[name]) - len(ranks), sum(ranks) / max(1, len(ranks))

    return {name: lines[name] for name in sorted(lines, key=standing)}


def line_names(cells: list[Cell]) -> list[str]:
    """For each cell of one table: its row or method, and whatever tells it from the others."""
    names = _base_names(cells)
    for members in _namesakes(names):
        varying = _varying(json.loads(cells[number]["settings"]) for number in members)
        for number in members:
            names[number] += _own_settings(cells[number], varying)
    for key in _LAST_RESORTS:
        for members in _namesakes(names):
            named = [cells[number] for number in members]
            clash = max(Counter(map(counts_text, named)).values()) > 1
            if clash and len(values(named, key)) > 1:
                for number in members:
                    names[number] += f" [{key} {cells[number][key][-8:]}]"
    return names


def values(cells: list[Cell], key: str) -> list[Any]:
    return list(dict.fromkeys(cell[key] for cell in cells if cell[key] is not None))


def setting_text(value: object) -> str:
    """As `--set` takes it."""
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _count_order(cell: Cell) -> list[tuple[bool, float]]:
    return [(cell[key] is None, cell[key] or 0) for key in ("at", "labels", "unlabeled")]


def _base_names(cells: list[Cell]) -> list[str]:
    rows = defaultdict(list)
    for cell in cells:
        rows[cell["row"]].append(cell)
    methods = {row: len(values(each, "method")) > 1 for row, each in rows.items()}
    backbones = {row: len(values(each, "backbone")) > 1 for row, each in rows.items()}
    names = []
    for cell in cells:
        row = cell["row"]
        parts = [row, cell["method"] if methods[row] or not row else None]
        backbone = f" on {cell['backbone']}" if backbones[row] and cell["backbone"] else ""
        names.append(": ".join(filter(None, parts)) + backbone)
    return names


def _namesakes(names: list[str]) -> list[list[int]]:
    places = defaultdict(list)
    for number, name in enumerate(names):
        places[name].append(number)
    return list(places.values())


def _varying(settings: Iterable[Mapping[str, object]]) -> set[str]:
    seen = defaultdict(set)
    for each in settings:
        for key, value in each.items():
            seen[key].add(repr(value))
    return {key for key, held in seen.items() if len(held) > 1}


def _own_settings(cell: Cell, varying: set[str]) -> str:
    changed = json.loads(cell["changed"] or "{}")
    shown = [
        f"{key.rpartition('.')[2]}={setting_text(value)}"
        for key, value in json.loads(cell["settings"]).items()
        if key in varying - {cell["across"]} and (key in changed or key.startswith("hardware."))
    ]
    return f" ({', '.join(shown)})" if shown else ""
