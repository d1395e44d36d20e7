"""What all figures share: their look, their panels, and their files."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from rffbench.reports.text import printable

SUFFIXES = ("pdf", "svg", "png")

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_MARKERS = "osD^vPX<>"
_LOOK = {
    "text.parse_math": False,  # a name may hold $
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "grid.color": "#e6e6e6",
    "axes.axisbelow": True,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.hashsalt": "rffbench",
}
_UNDATED: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


@dataclass(frozen=True)
class Plot:
    name: str  # of its files
    caption: str
    figure: Figure

    def files(self) -> dict[str, bytes]:
        """By suffix. The same figure gives the same bytes."""
        if layout := self.figure.get_layout_engine():  # the slow part, and the same for each format
            layout.execute(self.figure)
        self.figure.set_layout_engine(None)
        contents = {}
        for suffix in SUFFIXES:
            self.figure.savefig(
                file := io.BytesIO(), format=suffix, dpi=200, metadata=_UNDATED.get(suffix)
            )
            contents[suffix] = file.getvalue()
        return contents


@contextmanager
def drawing() -> Iterator[None]:
    """Make and save figures inside this."""
    with matplotlib.style.context(["default", _LOOK]), warnings.catch_warnings(action="ignore"):
        yield


def panels(count: int, width: float, height: float, across: int = 3) -> tuple[Figure, list[Axes]]:
    """Each of that size, in inches."""
    columns, rows = min(count, across), math.ceil(count / across)
    figure = Figure(figsize=(columns * width, rows * height), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, n + 1) for n in range(count)]


def pen(number: int) -> dict[str, Any]:
    """Tells lines apart in grey, too."""
    return {"color": _COLOURS[number % len(_COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}


def legend(figure: Figure, handles: dict[str, Any]) -> None:
    """To the right, where it hides nothing. The figure grows to hold it."""
    names = [label(name, 34) for name in handles]
    width, height = figure.get_size_inches()
    longest = max(len(part) for name in names for part in name.splitlines())
    figure.set_size_inches(width + 0.5 + 0.06 * longest, max(height, 0.2 * len(names)))
    figure.legend(handles.values(), names, loc="outside right center")


def label(text: str, width: int = 40) -> str:
    return textwrap.fill(printable(text), width, max_lines=3, placeholder="…") or " "


def logarithmic(axes: Axes, which: str = "x") -> None:
    """With plain numbers at the ticks."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    plain = FuncFormatter(lambda value, _: f"{value:,g}")
    low, high = axis.get_view_interval()
    if high < 30 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(plain)
    axis.set_minor_formatter(NullFormatter())
