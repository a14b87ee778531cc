"""Plots of how episodes move."""

import textwrap
from collections.abc import Hashable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path

from foretell.display.plots.axes import PLAIN, label_ticks, name_axis, note_on_cut, prepared, value_axis
from foretell.display.shapes.colours import BLUE, MUTED, ORANGE, Shading
from foretell.display.shapes.journey import journey_of
from foretell.display.shapes.network import Arc, network_of
from foretell.display.tables import shortened
from foretell.display.view import View, capitalised
from foretell.episodes.episodes import Episodes
from foretell.errors import InputError
from foretell.methods.result import Result

_HALF_BOX = 0.75
_MOST_NAMED_ROWS = 25


def graph(result: Result, ax: Axes | None = None, *, limit: int = 20) -> Axes:
    """The `limit` most visited states, ranked and coloured by value, and the commonest steps between them."""
    if limit < 1:
        raise InputError(f"limit must be at least 1, not {limit}.")
    view = View(result)
    network = network_of(view, limit)
    shading = Shading.suiting(view.value[network.states])
    ax = prepared(ax, view.title, height=1.2 + 0.45 * len(network.states))
    for arc in network.arcs:
        _draw_arc(ax, arc)
    for row, (state, name) in enumerate(zip(network.states, view.names(network.states, 48), strict=True)):
        value = view.value[state]
        corner = (-_HALF_BOX, row - 0.36)
        ax.add_patch(FancyBboxPatch(corner, 2 * _HALF_BOX, 0.72, "square,pad=0", fc=shading.fill(value), lw=0))
        style = {"va": "center", "color": shading.ink(value), "fontsize": 9, **PLAIN}
        ax.text(0.05 - _HALF_BOX, row, textwrap.fill(name, 26, max_lines=2, placeholder="…"), linespacing=0.9, **style)
        ax.text(_HALF_BOX - 0.05, row, view.digits(value), ha="right", fontweight="bold", **style)
    ax.set(xlim=(-_HALF_BOX - 1, _HALF_BOX + 1), ylim=(len(network.states) - 0.5, -0.6), xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    key = "left: steps down in value; right: steps up; thicker: more common"
    name_axis(ax.xaxis, key + note_on_cut(view, len(network.states)))
    return ax


def episode(result: Result, log: Episodes, which: Hashable = None, ax: Axes | None = None) -> Axes:
    """The value at each row of the episode whose id is `which`; without one, of an eventful episode."""
    view = View(result)
    journey = journey_of(view, log, which)
    whose = "one episode" if which is None else f"episode {shortened(which, 30)}"
    ax = prepared(ax, f"{capitalised(view.quantity)}, through {whose}")
    rows, names = np.arange(len(journey.names)), [shortened(name, 28) for name in journey.names]
    is_short = len(rows) <= _MOST_NAMED_ROWS
    ax.fill_between(rows, journey.low, journey.high, color=BLUE, alpha=0.2, linewidth=0)
    ax.plot(rows, journey.values, "o-" if is_short else "-", color=BLUE)
    if journey.outcome is not None:
        ax.plot([rows[-1], len(rows)], [journey.values[-1], journey.outcome], "o:", color=ORANGE, markevery=[1])
        names.append("outcome")
    if is_short:
        for row, (value, remark) in enumerate(zip(journey.values, journey.remarks, strict=True)):
            ax.annotate(remark, (row, value), (5, 6), textcoords="offset points", color=MUTED, size=8)
        label_ticks(ax.xaxis, names, slanted=True)
    else:
        name_axis(ax.xaxis, "row")
    value_axis(ax.yaxis, "value", view.digits.percent)
    return ax


def _draw_arc(ax: Axes, arc: Arc) -> None:
    side, colour = (1, BLUE) if arc.rises else (-1, ORANGE)
    edge, tip, far = side * _HALF_BOX, side * (_HALF_BOX + 0.03), side * (_HALF_BOX + 0.05 + 1.2 * arc.reach)
    points = [(edge, arc.start), (far, arc.start), (far, arc.end), (tip, arc.end)]
    curve = Path(points, [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4])
    ax.add_patch(PathPatch(curve, fill=False, color=colour, alpha=0.3 + 0.5 * arc.weight, lw=0.5 + 4 * arc.weight))
    ax.plot(tip, arc.end, "<" if arc.rises else ">", color=colour, markersize=4 + 4 * arc.weight, markeredgewidth=0)
