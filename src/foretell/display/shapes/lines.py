"""Values along one numeric column, as lines."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from foretell.display.bins import readable
from foretell.display.tables import shortened
from foretell.display.view import View
from foretell.kernels.compiling import Floats, Offsets


@dataclass(frozen=True)
class Lines:
    """One line per group."""

    states: dict[str, Offsets]
    """The states of each line, from left to right."""
    x: Floats
    """Where each state stands."""
    marks: dict[float, str]
    """The labels of the axis where the states are bins or dates, not numbers."""


def lines_of(view: View, most_points: int) -> Lines:
    """A line with more than `most_points` keeps its most visited state in each of that many stretches."""
    column = view.states.to_series()
    numbers = column.cast(pl.String).cast(pl.Float64, strict=False).to_numpy()
    x, marks = numbers, {}
    if not np.isfinite(numbers).all():
        x = view.family.astype(np.float64)
        marked = view.order[np.linspace(0, len(view.order) - 1, 4).astype(int)]
        marks = {
            float(x[state]): shortened(text, 20) for state, text in zip(marked, readable(column[marked]), strict=True)
        }
    lines = {shortened(group, 40): view.order[view.group_of[view.order] == group] for group in view.groups}
    thinned = {name: _thinned(view, line, most_points) for name, line in (lines or {"": view.order}).items()}
    return Lines(thinned, x, marks)


def _thinned(view: View, line: Offsets, most_points: int) -> Offsets:
    stretches = np.array_split(line, min(most_points, len(line)))
    return np.array([states[view.values.visits[states].argmax()] for states in stretches])
