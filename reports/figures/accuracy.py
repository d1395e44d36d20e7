"""Accuracy against label count, unlabelled count and training time."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes

from rffbench.reports.figures.canvas import Plot, legend, logarithmic, panels, pen
from rffbench.reports.lines import Cell, count_columns, values

_BARS = "Bars are 95% intervals over the seeds."
_WORDS = {"labels": "labelled", "unlabeled": "unlabelled"}
_MOST_PANELS = 6


def against_counts(cells: list[Cell], order: list[str]) -> Iterator[Plot]:
    """For each count that varies, a panel for each value of the other. `order` is the lines'."""
    for varied, held in (("labels", "unlabeled"), ("unlabeled", "labels")):
        groups = defaultdict(list)
        for cell in cells:
            groups[cell[held]].append(cell)
        sets = [each for each in groups.values() if len({cell[varied] for cell in each}) > 1]
        if sets := sets[:_MOST_PANELS]:
            figure, places = panels(len(sets), 3.4, 2.6, across=2)
            handles: dict[str, Any] = {}
            for axes, each in zip(places, sets, strict=True):
                handles |= _curves(axes, each, varied, order)
                count = each[0][held]
                axes.set_title(f"{'all' if count is None else count} {_WORDS[held]} a device")
            lows, highs = zip(*(axes.get_ylim() for axes in places), strict=True)
            for axes in places:
                axes.set_ylim(min(lows), max(highs))
            legend(figure, {name: handles[name] for name in order if name in handles})
            caption = f"Accuracy against {_WORDS[varied]} captures. {_BARS}"
            yield Plot(f"accuracy-{varied}", caption, figure)


def against_setting(cells: list[Cell], order: list[str]) -> Plot:
    """The one that goes across the table."""
    figure, (axes,) = panels(1, 3.4, 2.6)
    lines = {
        name: sorted((c for c in cells if c["line"] == name), key=lambda c: c["at"])
        for name in order
    }
    handles = {name: _draw(axes, values(line, "at"), line, order) for name, line in lines.items()}
    _finish(axes, cells, name := cells[0]["across"].rpartition(".")[2])
    legend(figure, handles)
    return Plot("accuracy-setting", f"Accuracy against {name}. {_BARS}", figure)


def against_time(count: str, cells: list[Cell], order: list[str]) -> Plot:
    """Of one count's cells."""
    figure, (axes,) = panels(1, 3.4, 2.6)
    handles = {
        cell["line"]: _draw(axes, [max(cell["seconds"], 0.01)], [cell], order, linestyle="none")
        for cell in cells
    }
    seconds = [max(each, 0.01) for each in values(cells, "seconds")]
    if max(seconds) > 10 * min(seconds):
        logarithmic(axes)
    else:
        axes.set_xlim(0, 1.1 * max(seconds))
    _finish(axes, cells, "training time a trial (s)")
    legend(figure, handles)
    return Plot("accuracy-time", f"Accuracy against training time, at {count}. {_BARS}", figure)


def _curves(axes: Axes, cells: list[Cell], varied: str, order: list[str]) -> dict[str, Any]:
    counts = list(dict.fromkeys(column[0][varied] for column in count_columns(cells).values()))
    # None and all have no place on a logarithmic axis, so they stand just outside the others.
    numbers = [count for count in counts if count] or [1]
    place = {0: min(numbers) / 3, None: max(numbers) * 3} | {count: count for count in numbers}
    handles = {}
    for name in values(cells, "line"):
        line = sorted((c for c in cells if c["line"] == name), key=lambda c: place[c[varied]])
        handles[name] = _draw(axes, [place[cell[varied]] for cell in line], line, order)
    axes.set_xscale("log")
    marked, apart = counts[:1], (place[counts[-1]] / place[counts[0]]) ** 0.12  # or labels collide
    for count in counts[1:]:
        marked += [count] if place[count] >= apart * place[marked[-1]] else []
    axes.set_xticks([place[n] for n in marked], ["all" if n is None else f"{n:,}" for n in marked])
    axes.minorticks_off()
    _finish(axes, cells, f"{_WORDS[varied]} captures a device")
    return handles


def _draw(axes: Axes, xs: list[float], cells: list[Cell], order: list[str], **style: Any) -> Any:
    means, bars = ([cell[key] or 0 for cell in cells] for key in ("accuracy", "ci95"))
    style |= pen(order.index(cells[0]["line"]))
    style |= {"color": "0.4", "linestyle": "--", "marker": ""} if cells[0]["ceiling"] else {}
    return axes.errorbar(xs, means, bars, capsize=2, elinewidth=0.7, capthick=0.7, **style)


def _finish(axes: Axes, cells: list[Cell], across: str) -> None:
    low, high = axes.get_ylim()
    axes.set(xlabel=across, ylabel=f"{cells[0]['score']} accuracy (%)")
    axes.set_ylim(max(low, 0), min(high, 101))
    axes.grid(axis="y")
