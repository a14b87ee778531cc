"""Plots of each state's value."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from foretell.display.plots.axes import PLAIN, colour_scale, label_ticks, legend, name_axis, prepared, value_axis
from foretell.display.shapes.colours import MUTED, SERIES, Shading
from foretell.display.shapes.grid import grid_of, suits_grid
from foretell.display.shapes.series import series_of
from foretell.display.tables import shortened
from foretell.display.view import View
from foretell.errors import InputError
from foretell.methods.result import Result


def best(result: Result, ax: Axes | None = None) -> Axes:
    """A heat map where the states form a grid, else their values with intervals."""
    view = View(result)
    return heat_map(result, ax) if suits_grid(view) and not view.by else values(result, ax)


def values(result: Result, ax: Axes | None = None, *, limit: int = 40) -> Axes:
    """Values with their intervals: a row for each of the `limit` most visited states, or a line along many numbers."""
    if limit < 1:
        raise InputError(f"limit must be at least 1, not {limit}.")
    view = View(result)
    return _lines(view, ax) if view.is_sequence else _dots(view, ax, limit)


def heat_map(result: Result, ax: Axes | None = None, *, group: object = None) -> Axes:
    """The values of states that have two columns. After a fit with `by`, `group` says whose to draw."""
    view = View(result)
    grid, shading = grid_of(view, group), Shading.suiting(view.value)
    title = view.title if group is None else f"{view.title} {shortened(group, 40)}"
    ax = prepared(ax, title, height=5.0, width=7.0 if len(grid.columns.labels) > 4 else 5.6)
    image = ax.imshow(grid.values, *colour_scale(shading), aspect="auto", interpolation="nearest")
    bar = ax.figure.colorbar(image, ax=ax, format=PercentFormatter(1) if view.digits.percent else None)
    bar.ax.spines[:].set_visible(False)
    across = grid.columns.labels
    label_ticks(ax.xaxis, across, most=16, slanted=max(map(len, across)) * min(len(across), 16) > 45)
    label_ticks(ax.yaxis, grid.rows.labels, most=20)
    name_axis(ax.xaxis, grid.columns.name)
    name_axis(ax.yaxis, grid.rows.name)
    if grid.has_room_for_numbers:
        for (row, column), value in np.ndenumerate(grid.values):
            ax.text(column, row, view.digits(value), ha="center", va="center", color=shading.ink(value))
    return ax


def _dots(view: View, ax: Axes | None, limit: int) -> Axes:
    states = view.most_visited(limit)
    opens_row = np.diff(view.family[states], prepend=-1) != 0
    rows = np.cumsum(opens_row) - 1
    ax = prepared(ax, view.title, height=1.5 + 0.2 * len(states) + 0.1 * rows[-1])
    groups = {group: (view.group_of[states] == group).to_numpy() for group in view.groups[: len(states)]}
    entries: dict[str, Artist] = {}
    for number, (group, chosen) in enumerate((groups or {"": np.ones(len(states), np.bool_)}).items()):
        colour, these = SERIES[number % len(SERIES)], states[chosen]
        y = rows[chosen] + (0.6 * (number + 0.5) / max(len(groups), 1) - 0.3)
        ax.hlines(y, view.low[these], view.high[these], colour, linewidth=4, alpha=0.35)
        (entries[shortened(group, 40)],) = ax.plot(view.value[these], y, "o", color=colour, markersize=5.5)
        for state, height in zip(these, y, strict=True):
            number_style = {"va": "center", "color": colour if groups else MUTED, "fontsize": 9}
            ax.text(1.02, height, view.digits(view.value[state]), number_style, transform=ax.get_yaxis_transform())
    names = view.names(states[opens_row], limit=36, grouped=False)
    marked = np.bincount(rows, view.history_matters[states]) > 0
    label_ticks(ax.yaxis, [name + " *" * int(mark) for name, mark in zip(names, marked, strict=True)], len(names))
    ax.set_ylim(rows[-1] + 0.6, -0.6)
    remarks = [f"the {len(states)} most visited of {len(view.value):,} states"] * (len(states) < len(view.value))
    value_axis(
        ax.xaxis,
        "; ".join([_axis_name(view), *remarks, *["* history matters"] * int(marked.any())]),
        view.digits.percent,
    )
    if groups:
        legend(ax, entries, shortened(view.by, 40))
    return ax


def _lines(view: View, ax: Axes | None) -> Axes:
    ax = prepared(ax, view.title)
    series = series_of(view, most_points=2000)
    entries: dict[str, Artist] = {}
    for number, (group, states) in enumerate(series.lines.items()):
        colour = SERIES[number % len(SERIES)]
        ax.fill_between(series.x[states], view.low[states], view.high[states], color=colour, alpha=0.2, linewidth=0)
        (entries[group],) = ax.plot(series.x[states], view.value[states], color=colour)
    if series.marks:
        ax.set_xticks(list(series.marks), list(series.marks.values()), **PLAIN)
    name_axis(ax.xaxis, shortened(view.states.columns[0], 40))
    value_axis(ax.yaxis, _axis_name(view), view.digits.percent)
    if view.by:
        legend(ax, entries, shortened(view.by, 40))
    return ax


def _axis_name(view: View) -> str:
    return f"value and {view.interval_name}" if view.has_intervals else "value"
