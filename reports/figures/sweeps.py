"""A sweep's history, its heat map, and the importance of its settings.

A sweep is `{"sampler", "space", "importances", "candidates": [{"settings", "value", "state"}]}`.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rffbench.reports.figures.canvas import Plot, label, legend, logarithmic, panels, pen
from rffbench.reports.lines import setting_text

Sweep = dict[str, Any]

_PANELS = 12  # a figure
_ACCURACY = "validation accuracy (%)"


def sweep_plots(sweeps: dict[str, Sweep]) -> Iterator[Plot]:
    """A panel for each sweep, under its name."""
    scored = {name: sweep for name, sweep in sweeps.items() if len(_scored(sweep)) > 1}
    kinds = {
        "history": (_history, scored),
        "map": (_heat_maps, {k: v for k, v in scored.items() if len(v["space"]) > 1}),
        "importance": (_importance, {k: v for k, v in scored.items() if len(v["importances"]) > 1}),
    }
    for kind, (draw, drawable) in kinds.items():
        named = list(drawable.items())
        for start in range(0, len(named), _PANELS):
            page = f"-{start // _PANELS + 1}" if len(named) > _PANELS else ""
            yield Plot(f"sweep-{kind}{page}", *draw(dict(named[start : start + _PANELS])))


def _scored(sweep: Sweep) -> list[dict[str, Any]]:
    return [candidate for candidate in sweep["candidates"] if candidate["value"] is not None]


def _titled(sweeps: dict[str, Sweep], height: float) -> tuple[Figure, list[tuple[Axes, Sweep]]]:
    figure, places = panels(len(sweeps), 2.9, height)
    for axes, name in zip(places, sweeps, strict=True):
        axes.set_title(label(name))
    return figure, list(zip(places, sweeps.values(), strict=True))


def _history(sweeps: dict[str, Sweep]) -> tuple[str, Figure]:
    figure, places = _titled(sweeps, 2.2)
    handles = {}
    for axes, sweep in places:
        candidates = sweep["candidates"]
        for number, state in enumerate(("complete", "pruned")):
            if points := {n: c["value"] for n, c in enumerate(candidates) if c["state"] == state}:
                (handles[state],) = axes.plot([*points], [*points.values()], ls="", **pen(number))
        if failed := [n for n, each in enumerate(candidates) if each["state"] == "failed"]:
            at_foot = axes.get_xaxis_transform()
            (handles["failed"],) = axes.plot(failed, [0.03] * len(failed), "kx", transform=at_foot)
        whole = [each["value"] if each["state"] == "complete" else np.nan for each in candidates]
        best = np.fmax.accumulate(whole)
        (handles["best so far"],) = axes.plot(best, "0.4", drawstyle="steps-post", zorder=1)
        axes.set(xlabel="candidate", ylabel=_ACCURACY)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(figure, handles)
    return "Each candidate of the sweep. Candidate 0 is the defaults.", figure


def _heat_maps(sweeps: dict[str, Sweep]) -> tuple[str, Figure]:
    figure, places = _titled(sweeps, 2.4)
    for axes, sweep in places:
        ranked = sorted(sweep["space"], key=lambda key: -sweep["importances"].get(key, 0))
        up, across = sorted(ranked[:2])
        draw = _grid if sweep["sampler"] == "grid" else _scatter
        figure.colorbar(draw(axes, sweep, across, up), ax=axes, label=_ACCURACY)
        axes.set(xlabel=_short(across), ylabel=_short(up))
    caption = "Accuracy over the two most important settings, at the best of any others."
    return (
        f"{caption} A bracket or a cross marks a pruned candidate, which had fewer seeds.",
        figure,
    )


def _grid(axes: Axes, sweep: Sweep, across: str, up: str) -> Any:
    xs, ys = _levels(sweep, across), _levels(sweep, up)
    tried = defaultdict(list)
    for each in _scored(sweep):
        place = ys.index(each["settings"][up]), xs.index(each["settings"][across])
        tried[place].append((each["state"] == "complete", each["value"]))
    grid = np.full((len(ys), len(xs)), np.nan)
    for place, results in tried.items():
        grid[place] = max(results)[1]
    image = axes.imshow(grid, origin="lower", aspect="auto", interpolation="none")
    for (row, column), results in tried.items() if max(grid.shape) <= 8 else ():
        complete, value = max(results)
        ink = "black" if np.asarray(image.norm(value)) > 0.55 else "white"
        text = f"{value:.1f}" if complete else f"({value:.1f})"
        axes.text(column, row, text, ha="center", va="center", size=6.5, c=ink)
    for axis, levels in ((axes.xaxis, xs), (axes.yaxis, ys)):
        every = slice(None, None, 1 + len(levels) // 9)
        axis.set_ticks(range(len(levels))[every], [label(setting_text(v)) for v in levels[every]])
    return image


def _scatter(axes: Axes, sweep: Sweep, across: str, up: str) -> Any:
    candidates = sorted(_scored(sweep), key=lambda each: each["value"])
    xs, ys = (
        _positions(axes, "x", sweep, across, candidates),
        _positions(axes, "y", sweep, up, candidates),
    )
    accuracies = np.array([each["value"] for each in candidates])
    pruned = np.array([each["state"] == "pruned" for each in candidates])
    for chosen, marker in ((pruned, "X"), (~pruned, "o")):
        dots = axes.scatter(
            xs[chosen],
            ys[chosen],
            36,
            accuracies[chosen],
            marker=marker,
            vmin=accuracies[0],
            vmax=accuracies[-1],
            edgecolors="0.3",
            linewidths=0.4,
        )
    for which, key in (("x", across), ("y", up)):
        if sweep["space"][key]["log"] and not sweep["space"][key]["choices"]:
            logarithmic(axes, which)
    return dots


def _positions(
    axes: Axes, which: str, sweep: Sweep, key: str, candidates: list[dict[str, Any]]
) -> Any:
    """Choices stand evenly spaced."""
    chosen, levels = [each["settings"][key] for each in candidates], _levels(sweep, key)
    if not sweep["space"][key]["choices"] and None not in levels:
        return np.array(chosen)
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_ticks(range(len(levels)), [label(setting_text(level)) for level in levels])
    return np.array([levels.index(value) for value in chosen])


def _levels(sweep: Sweep, key: str) -> list[Any]:
    levels = dict.fromkeys(each["settings"][key] for each in sweep["candidates"])
    return sorted(levels, key=lambda v: (0, v) if isinstance(v, int | float) else (1, str(v)))


def _importance(sweeps: dict[str, Sweep]) -> tuple[str, Figure]:
    most = max(len(sweep["importances"]) for sweep in sweeps.values())
    figure, places = _titled(sweeps, 0.9 + 0.2 * most)
    for axes, sweep in places:
        shares = dict(sorted(sweep["importances"].items(), key=lambda pair: pair[1]))
        axes.barh(range(len(shares)), [100 * s for s in shares.values()], color=pen(0)["color"])
        axes.set_yticks(range(len(shares)), map(_short, shares))
        axes.set(xlabel="share of the variance (%)", xlim=(0, 100))
    return "Each setting's importance, by fANOVA over the complete candidates.", figure


def _short(key: str) -> str:
    return label(key.rpartition(".")[2])
