"""Plots of a result. Each draws on the Matplotlib axes `ax`, or on a new figure, and returns the axes."""

from foretell.display.plots.errors import calibration, learning_curves
from foretell.display.plots.paths import episode, graph
from foretell.display.plots.states import best, heat_map, values

__all__ = ["best", "calibration", "episode", "graph", "heat_map", "learning_curves", "values"]
