"""Plots of each state's value."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from foretell.display.plots.axes import (
    PLAIN,
    colour_scale,
    label_ticks,
    legend,
    name_axis,
    note_on_cut,
    prepared,
    value_axis,
)
from foretell.display.shapes.colours import BLUE, SERIES, Shading
from foretell.display.shapes.grid import grid_of, suits_grid
from foretell.display.shapes.lines import lines_of
from foretell.display.tables import shortened
from foretell.display.view import View
from foretell.errors import InputError
from foretell.kernels.compiling import Floats, Offsets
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
    ax = prepared(ax, view.title, height=1.5 + 0.2 * len(states) + 0.1 * opens_row.sum())
    if view.by:
        group_of, entries = view.group_of[states], {}
        groups = [group for group in view.groups if group in group_of]
        for number, group in enumerate(groups):
            chosen = (group_of == group).to_numpy()
            heights = rows[chosen] + 0.7 * (number + 0.5) / len(groups) - 0.35
            entries[shortened(group, 40)] = _draw_dots(ax, view, states[chosen], heights, SERIES[number % len(SERIES)])
        legend(ax, entries, shortened(view.by, 40))
    else:
        _draw_dots(ax, view, states, rows, BLUE)
    marked = np.bincount(rows, view.history_matters[states]) > 0
    names = view.names(states[opens_row], limit=40, grouped=False)
    label_ticks(ax.yaxis, [f"{name} *" if mark else name for name, mark in zip(names, marked, strict=True)], limit)
    ax.set_ylim(len(names) - 0.4, -0.6)
    caption = _axis_name(view) + note_on_cut(view, len(states))
    value_axis(ax.xaxis, caption + ("\n* history matters" if marked.any() else ""), view.digits.percent)
    return ax


def _draw_dots(ax: Axes, view: View, states: Offsets, heights: Floats | Offsets, colour: str) -> Artist:
    ax.hlines(heights, view.low[states], view.high[states], colour, linewidth=4, alpha=0.35)
    margin = ax.get_yaxis_transform()
    for value, height in zip(view.value[states], heights, strict=True):
        ax.text(1.02, height, view.digits(value), va="center", color=colour, fontsize=9, transform=margin)
    return ax.plot(view.value[states], heights, "o", color=colour, markersize=5.5)[0]


def _lines(view: View, ax: Axes | None) -> Axes:
    ax = prepared(ax, view.title)
    along = lines_of(view, most_points=2000)
    entries: dict[str, Artist] = {}
    for number, (group, states) in enumerate(along.states.items()):
        colour = SERIES[number % len(SERIES)]
        ax.fill_between(along.x[states], view.low[states], view.high[states], color=colour, alpha=0.2, linewidth=0)
        (entries[group],) = ax.plot(along.x[states], view.value[states], color=colour)
    if along.marks:
        ax.set_xticks(list(along.marks), list(along.marks.values()), **PLAIN)
    name_axis(ax.xaxis, shortened(view.states.columns[0], 40))
    value_axis(ax.yaxis, _axis_name(view), view.digits.percent)
    if view.by:
        legend(ax, entries, shortened(view.by, 40))
    return ax


def _axis_name(view: View) -> str:
    return f"value and {view.interval_name}" if view.has_intervals else "value"
