"""Plots of how far estimates are from the truth."""

import numpy as np
import polars as pl
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from foretell.display.plots.axes import legend, prepared, value_axis
from foretell.display.shapes.colours import BLUE, MUTED, SERIES
from foretell.display.tables import shortened
from foretell.errors import InputError
from foretell.wording import quoted, suggestion

_ALONG = ("trial", "episode", "episodes", "alpha", "lambda")
_MEASURES = ("rmse", "std_error")


def calibration(held_out: pl.DataFrame, ax: Axes | None = None) -> Axes:
    """What was predicted for held-out visits against what followed: columns predicted, observed, low and high."""
    _require(held_out, ["predicted", "observed", "low", "high"])
    predicted, observed, low, high = held_out.select("predicted", "observed", "low", "high").cast(pl.Float64)
    ax = prepared(ax, "Predictions for held-out episodes", height=4.6, width=5.0)
    ax.vlines(predicted, low, high, BLUE, linewidth=4, alpha=0.35)
    ax.plot(predicted, observed, "o", color=BLUE)
    ends = [*ax.get_xlim(), *ax.get_ylim()]
    limits = min(ends), max(ends)
    (diagonal,) = ax.plot(limits, limits, "--", color=MUTED, linewidth=1, zorder=1)
    ax.set(xlim=limits, ylim=limits, aspect="equal")
    value_axis(ax.xaxis, "predicted")
    value_axis(ax.yaxis, "observed")
    legend(ax, {"exactly right": diagonal})
    return ax


def learning_curves(table: pl.DataFrame, ax: Axes | None = None, *, x: str | None = None, y: str = "rmse") -> Axes:
    """Error against `x`, within a band of one standard error, with a line for each setting of the other columns.

    `x` is by default the first of trial, episode, alpha and lambda that varies.
    """
    _require(table, [y, *([x] if x else [])])
    varying = [name for name in table.columns if not name.endswith((y, *_MEASURES)) and table[name].n_unique() > 1]
    x = x or next((name for name in _ALONG if name in varying), None)
    if x is None or not table[x].dtype.is_numeric():
        raise InputError(f"Name a column of numbers to plot along with x=. These vary: {varying}.")
    settings = [name for name in varying if name != x]
    ax = prepared(ax, f"Error by {shortened(x, 40)}")
    entries: dict[str, Artist] = {}
    for number, line in enumerate(table.partition_by(settings) if settings else [table]):
        line = line.sort(x)
        colour, dashes = SERIES[number % len(SERIES)], ("-", "--", ":", "-.")[number // len(SERIES) % 4]
        errors = line[y].cast(pl.Float64).to_numpy()
        if y.endswith("rmse") and (band := y.replace("rmse", "std_error")) in line.columns:
            spread = line[band].cast(pl.Float64).fill_nan(0).fill_null(0).to_numpy()
            # Where a few runs blew up, the band is as wide as the mean is high, and would flood the plot.
            spread = np.where(spread < errors / 2, spread, 0)
            with np.errstate(invalid="ignore"):
                ax.fill_between(line[x], errors - spread, errors + spread, color=colour, alpha=0.2, linewidth=0)
        (entries[_setting(line, settings)],) = ax.plot(line[x], errors, dashes, color=colour)
    _leave_out_divergence(ax, table[y].cast(pl.Float64))
    value_axis(ax.xaxis, shortened(x, 40))
    value_axis(ax.yaxis, "root mean squared error" if y == "rmse" else shortened(y, 40))
    if settings:
        legend(ax, entries)
    return ax


def _setting(line: pl.DataFrame, columns: list[str]) -> str:
    cells = {name: line[name][0] for name in columns if line[name][0] is not None}
    words = (
        cell if name == "method" else f"{name} {format(cell, 'g' if isinstance(cell, float) else '')}"
        for name, cell in cells.items()
    )
    return shortened(", ".join(words), 50)


def _leave_out_divergence(ax: Axes, errors: pl.Series) -> None:
    """One step size that blows up would flatten every other line."""
    known = errors.filter(errors.is_finite()).to_numpy()
    if len(known) and known.max() > 50 * (typical := np.quantile(known, 0.25)) > 0:
        ax.set_ylim(0, 2.5 * typical)


def _require(table: pl.DataFrame, columns: list[str]) -> None:
    if not isinstance(table, pl.DataFrame):
        raise InputError(f"This plot takes a Polars table with the columns {columns}, not a {type(table).__name__}.")
    for name in columns:
        if name not in table.columns:
            raise InputError(f"The table has no column {quoted(name)}. {suggestion(name, table.columns)}")
