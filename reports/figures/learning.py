"""Learning curves, with the share of pseudo-labels that were accepted."""

import polars as pl
from matplotlib.ticker import EngFormatter

from rffbench.reports.figures.canvas import Plot, label, legend, panels, pen

CURVE_SCHEMA = pl.Schema(
    {"run_id": pl.String, "curve": pl.String, "windows": pl.Int64, "value": pl.Float64}
)
_FIRST = ("supervised_loss", "unlabeled_loss", "acceptance")
_MOST_PANELS = 6


def learning_plot(count: str, curves: dict[str, pl.DataFrame], order: list[str]) -> Plot:
    """A panel for each curve, from each line's points."""
    names = {name for points in curves.values() for name in points["curve"]}
    shown = [*(name for name in _FIRST if name in names), *sorted(names - {*_FIRST})][:_MOST_PANELS]
    figure, places = panels(len(shown), 2.5, 2.2)
    handles = {}
    for axes, name in zip(places, shown, strict=True):
        scale = 100 if name == "acceptance" else 1
        for line, points in curves.items():
            mean = _over_seeds(points.filter(curve=name), scale)
            if len(mean):
                style = pen(order.index(line))
                every = max(1, len(mean) // 5)
                (handles[line],) = axes.plot(
                    mean["windows"], mean["mean"], markevery=every, **style
                )
                axes.fill_between(
                    mean["windows"],
                    mean["low"],
                    mean["high"],
                    color=style["color"],
                    alpha=0.15,
                    lw=0,
                )
        upright = "pseudo-labels accepted (%)" if scale > 1 else name.replace("_", " ")
        axes.set(xlabel="windows trained on", ylabel=label(upright))
        axes.set_ylim((-2, 102) if scale > 1 else axes.get_ylim())
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(axis="y")
    legend(figure, {line: handles[line] for line in order if line in handles})
    return Plot("learning", f"Learning curves at {count}: the mean and range of the seeds.", figure)


def _over_seeds(points: pl.DataFrame, scale: float) -> pl.DataFrame:
    """By a point's number, since seeds end their epochs at slightly different windows."""
    value = scale * pl.col("value")
    return (
        points.with_columns(point=pl.int_range(pl.len()).over("run_id"))
        .filter(value.abs() < 1e30)  # where training diverged
        .group_by("point")
        .agg(pl.col("windows").mean(), mean=value.mean(), low=value.min(), high=value.max())
        .sort("point")
    )
