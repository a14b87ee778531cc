"""The look that the papers' figures share."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"
BLACK, GREY, BROWN = "#222222", "#777777", "#8c6d31"
HEIGHT = 4.3
LEFT, GAP, BOTTOM, TOP = 0.8, 0.3, 0.6, 0.95


def panels(title: str, note: str, count: int = 1, width: float = 6.5, right: float = 0.25) -> tuple[Figure, list[Axes]]:
    """A figure of panels that share their vertical axis. Margins are fixed, in inches: fitting them draws it twice."""
    figure = Figure(figsize=(width, HEIGHT))
    room = (width - LEFT - right - GAP * (count - 1)) / count
    top = TOP if count > 1 else TOP - 0.2
    layout = {"left": LEFT / width, "right": 1 - right / width, "bottom": BOTTOM / HEIGHT, "top": 1 - top / HEIGHT}
    axes = list(figure.subplots(1, count, sharey=True, squeeze=False, gridspec_kw=layout | {"wspace": GAP / room})[0])
    figure.text(LEFT / width, 1 - 0.3 / HEIGHT, title, size=12, weight="bold")
    figure.text(LEFT / width, 1 - 0.53 / HEIGHT, note, size=8.5, color=GREY)
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(axis="y", color="#e8e8e8", linewidth=0.7)
        panel.set_axisbelow(True)
        panel.tick_params(labelsize=9)
    return figure, axes


def curve(axes: Axes, table: pl.DataFrame, x: str, color: Any, label: str | None = None, **style: Any) -> None:
    """A table's `rmse` against its column `x`, in a band of one standard error."""
    across, mean, error = (table[name].to_numpy() for name in (x, "rmse", "std_error"))
    axes.fill_between(across, mean - error, mean + error, color=color, alpha=0.15, linewidth=0)
    axes.plot(across, mean, color=color, label=label, **{"linewidth": 1.5, **style})


def legend(axes: Axes, beside: bool = False, **options: Any) -> None:
    """A legend without a frame, inside the axes or to their right."""
    place: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1.01, 0.5)} if beside else {"loc": "upper right"}
    axes.legend(frameon=False, fontsize=9, **(place | options))


def logarithmic(axes: Axes, side: str, ticks: Sequence[float]) -> None:
    """Make the x or the y axis logarithmic, with plain numbers at `ticks`."""
    axes.set(**{f"{side}scale": "log"})
    axis = axes.xaxis if side == "x" else axes.yaxis
    axis.set_ticks(ticks, [f"{tick:,g}" for tick in ticks])
    axis.set_minor_locator(NullLocator())
