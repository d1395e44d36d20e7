"""Confusion matrices."""

import numpy as np
from numpy.typing import NDArray

from rffbench.reports.figures.canvas import Plot, label, panels

_MOST_NAMED, _MOST_NUMBERED = 30, 12


def confusion_plot(count: str, devices: list[str], matrices: dict[str, NDArray[np.int64]]) -> Plot:
    """A panel for each line's matrix, summed over its seeds."""
    names = [label(name, 16).partition("\n")[0] for name in devices]
    longest = max(map(len, names)) if len(names) <= _MOST_NAMED else 0
    side = 2.3 + 0.05 * longest + (0.6 if len(names) > _MOST_NUMBERED else 0)
    figure, places = panels(len(matrices), side, side)
    for axes, (line, matrix) in zip(places, matrices.items(), strict=True):
        shares = 100 * matrix / matrix.sum(axis=1, keepdims=True).clip(1)
        image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, interpolation="none")
        axes.set(title=label(line), xlabel="named as", ylabel="true device")
        axes.spines[:].set_visible(True)
        if longest:
            across = [*names, "none"][: matrix.shape[1]]
            axes.set_xticks(range(len(across)), across, rotation=90 if longest > 2 else 0, size=6)
            axes.set_yticks(range(len(names)), names, size=6)
        if len(names) <= _MOST_NUMBERED:
            for row, column in np.argwhere(shares >= 0.5).tolist():
                share = shares[row, column]
                ink = "white" if share > 55 else "black"
                axes.text(
                    column,
                    row,
                    f"{share:.0f}",
                    ha="center",
                    va="center",
                    size=5.5,
                    c=ink,
                    in_layout=False,
                )
    figure.colorbar(
        image, ax=places, label="share of the true device's windows (%)", shrink=0.7, aspect=30
    )
    return Plot("confusion", f"Confusion at {count}, over all seeds.", figure)
