"""The report's charts, as the numbers and words that the templates place."""

from typing import Any

import numpy as np
import polars as pl

from foretell.display.report.scale import Scale
from foretell.display.shapes.colours import BLUE, ORANGE, SERIES, Shading
from foretell.display.shapes.grid import grid_of, suits_grid
from foretell.display.shapes.journey import journey_of
from foretell.display.shapes.lines import lines_of
from foretell.display.shapes.network import network_of
from foretell.display.tables import shortened
from foretell.display.view import View
from foretell.episodes.episodes import Episodes
from foretell.kernels.compiling import Floats
from foretell.wording import count, counted

Chart = dict[str, Any]

_MOST_BARS = 40
_BARS_OF_MANY = 24
_MOST_NODES = 12
_MOST_JOURNEY_ROWS = 16


def values_chart(view: View) -> Chart:
    """Heat maps for a grid of states, lines for many numbers, else bars."""
    if suits_grid(view) and len(view.groups) <= 4:
        return _heat_maps(view)
    return _lines(view) if view.is_sequence and len(view.groups) <= len(SERIES) else _bars(view)


def graph_chart(view: View) -> Chart | None:
    """Only where a dozen states tell most of the story."""
    if view.values.transitions is None or view.by or view.values.model or suits_grid(view):
        return None
    network = network_of(view, _MOST_NODES)
    if len(network.arcs) < 2 or view.values.visits[network.states].sum() < 0.5 * view.values.visits.sum():
        return None
    shading = Shading.suiting(view.value[network.states])
    names = dict(zip(network.states, view.names(network.states), strict=True))
    return {
        "nodes": [{"name": name, **_shaded(view, shading, view.value[state])} for state, name in names.items()],
        "arcs": [
            (arc, f"{names[arc.source]} → {names[arc.target]}: {counted(arc.count, 'time')}") for arc in network.arcs
        ],
        "cut": len(names) < len(view.order),
    }


def journey_chart(view: View, sample: Episodes | None) -> Chart | None:
    if sample is None or not len(sample):
        return None
    journey = journey_of(view, sample)
    if len(journey.names) < 2:
        return None
    shown = slice(-_MOST_JOURNEY_ROWS, None)
    names, values, remarks = journey.names[shown], journey.values[shown], journey.remarks[shown]
    if journey.outcome is not None:
        names, values, remarks = [*names, "How it ended"], np.append(values, journey.outcome), [*remarks, ""]
    scale = Scale.around(values, percent=view.digits.percent, zero=True)
    rows = [
        {"name": name, "remark": remark, "bars": [_bar(view, scale, value)]}
        for name, value, remark in zip(names, values, remarks, strict=True)
    ]
    if journey.outcome is not None:
        rows[-1]["bars"] = [_bar(view, scale, journey.outcome, ORANGE)]
    return {"rows": rows, "scale": scale, "length": len(journey.names), "cut": len(journey.names) > _MOST_JOURNEY_ROWS}


def calibration_chart(view: View, held_out: pl.DataFrame | None) -> Chart | None:
    if held_out is None:
        return None
    columns = held_out.select("predicted", "observed", "low", "high", "visits").cast(pl.Float64).to_numpy()
    bins = columns[np.isfinite(columns[:, :2]).all(axis=1)]
    if not len(bins):
        return None
    scale = Scale.around(bins[:, :2].ravel(), bins[:, 2:4].ravel(), percent=view.digits.percent)
    points = [
        {
            "x": scale(predicted),
            "y": scale(observed),
            "radius": round(3 + 4 * np.sqrt(visits / bins[:, 4].max()), 1),
            "span": _span(scale, low, high),
            "tip": f"Predicted {view.digits(predicted)}, observed {view.digits(observed)}, {counted(visits, 'visit')}",
        }
        for predicted, observed, low, high, visits in bins
    ]
    gap = np.average(np.abs(bins[:, 0] - bins[:, 1]), weights=bins[:, 4])
    return {"points": points, "scale": scale, "gap": view.digits.amount(gap)}


def _bars(view: View) -> Chart:
    """A row per state. A few groups share their state's row, each in its colour."""
    states = view.most_visited(_MOST_BARS if len(view.order) <= _MOST_BARS else _BARS_OF_MANY)
    scale = Scale.around(
        view.value[states], view.low[states], view.high[states], percent=view.digits.percent, zero=True
    )
    groups = view.groups if len(view.groups) <= len(SERIES) else []
    rows: dict[int, Chart] = {}
    for state, name in zip(states.tolist(), view.names(states, grouped=not groups), strict=True):
        row = rows.setdefault(view.family[state] if groups else state, {"name": name, "marked": False, "bars": []})
        row["marked"] |= view.history_matters[state]
        bar = _bar(view, scale, view.value[state], SERIES[groups.index(view.group_of[state])] if groups else BLUE)
        row["bars"].append(bar | {"span": _span(scale, view.low[state], view.high[state]), "tip": _tip(view, state)})
    return {"kind": "bars", "rows": list(rows.values()), "scale": scale, "key": _key(groups), "shown": len(states)}


def _heat_maps(view: View) -> Chart:
    shading = Shading.suiting(view.value)
    maps = []
    for group in view.groups if view.by else (None,):
        grid = grid_of(view, group)
        names = iter(view.names(grid.states[grid.states >= 0]))
        cells = [
            [
                _shaded(view, shading, value)
                | {"tip": "not seen" if state < 0 else f"{next(names)}\n{_tip(view, state)}"}
                for state, value in zip(states, values, strict=True)
            ]
            for states, values in zip(grid.states, grid.values, strict=True)
        ]
        maps.append({"grid": grid, "cells": cells, "group": group and shortened(f"{view.by}: {group}", 60)})
    return {"kind": "heat", "maps": maps, "legend": [view.digits(shading.at(depth)) for depth in (0, 0.5, 1)]}


def _lines(view: View) -> Chart:
    along = lines_of(view, most_points=300)
    drawn = np.concatenate(list(along.states.values()))
    across = Scale.around(along.x[drawn])
    up = Scale.around(view.value[drawn], view.low[drawn], view.high[drawn], percent=view.digits.percent)

    def points(states: Any, heights: Floats) -> list[str]:
        return [f"{across(along.x[i])},{100 - up(heights[i]):.2f}" for i in states if np.isfinite(heights[i])]

    lines = [
        {"line": points(states, view.value), "band": points(states, view.high) + points(states[::-1], view.low)}
        for states in along.states.values()
    ]
    return {
        "kind": "lines",
        "lines": list(zip(lines, SERIES, strict=False)),
        "across": [(across(x), label) for x, label in along.marks.items()] or across.ticks,
        "up": up.ticks,
        "name": shortened(view.states.columns[0], 40),
        "key": _key(view.groups),
    }


def _bar(view: View, scale: Scale, value: float, colour: str = BLUE) -> Chart:
    return {"text": view.digits(value), "extent": _span(scale, min(value, 0), max(value, 0)), "colour": colour}


def _span(scale: Scale, low: float, high: float) -> tuple[float, float] | None:
    """Where a stretch starts, and its length."""
    return None if np.isnan(low + high) else (scale(low), round(scale(high) - scale(low), 2))


def _shaded(view: View, shading: Shading, value: float) -> Chart:
    return {"text": view.digits(value), "fill": shading.fill(value), "ink": shading.ink(value)}


def _key(groups: list[str]) -> list[tuple[str, str]]:
    return [(shortened(group, 40), colour) for group, colour in zip(groups, SERIES, strict=False)]


def _tip(view: View, state: int) -> str:
    span = f" ({view.digits.span(view.low[state], view.high[state])})" if np.isfinite(view.low[state]) else ""
    return f"{view.digits(view.value[state])}{span}, visits: {count(view.values.visits[state])}"
