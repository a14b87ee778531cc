"""Figures 3 to 5 beside the published points, and Figure 3 under Hans's guesses."""

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foretell.papers.drawing import BLACK, BLUE, GREEN, ORANGE, RED, curve, legend, panels
from foretell.papers.sutton_1988 import published
from foretell.papers.sutton_1988.experiments import INFERRED, STATED

SIZES = {STATED: (BLUE, f"{STATED} walks a set, as stated"), INFERRED: (RED, f"{INFERRED} walks a set")}


def against_lambda(number: int, title: str, table: pl.DataFrame, sets: int) -> Figure:
    """Figure 3 or 5."""
    figure, (axes,) = panels(f"Figure {number}: {title}", f"Simulated, {sets:,} sets. Bands are one standard error.")
    _published(axes, published.table().filter(figure=number), "lambda", BLACK, "Published")
    for walks, (color, label) in reversed(SIZES.items()):
        curve(axes, table.filter(walks=walks), "lambda", color, label)
    axes.set(xlabel="λ", ylabel="RMS error")
    legend(axes, loc="upper left")
    return figure


def against_alpha(table: pl.DataFrame, sets: int) -> Figure:
    """Figure 4."""
    note = f"Lines are simulated, {sets:,} sets, with bands of one standard error. Circles are the published points."
    figure, axes = panels("Figure 4: one presentation", note, 2, width=9, right=1.15)
    points = published.table().filter(figure=4)
    for panel, (walks, (_, label)) in zip(axes, SIZES.items(), strict=True):
        for lambda_, color in zip(published.FIGURE_4, (BLUE, GREEN, ORANGE, RED), strict=True):
            this = pl.col("lambda") == lambda_
            curve(panel, table.filter(this, walks=walks), "alpha", color, f"λ = {lambda_:g}")
            _published(panel, points.filter(this), "alpha", color)
        panel.set_title(label, size=10)
        panel.set(xlabel="α", ylim=(0.05, 0.72))
    axes[0].set_ylabel("RMS error")
    legend(axes[-1], beside=True, reverse=True)
    return figure


def guesses(table: pl.DataFrame, sets: int) -> Figure:
    """Each setup's errors at both ends of Figure 3."""
    note = f"Simulated, {sets:,} sets. Bars are one standard error; lines are published."
    figure, (axes,) = panels("Figure 3 under Hans's guesses", note, width=8, right=1.1)
    axes.set_position((0.3, 0.14, 0.57, 0.68))
    for at, color in [(0, BLUE), (-1, RED)]:
        lambda_ = published.LAMBDAS[at]
        rows = table.filter(pl.col("lambda") == lambda_)
        axes.axvline(published.FIGURE_3[at], color=color, linewidth=1, linestyle="--")
        axes.errorbar(
            rows["rmse"], rows["setup"], xerr=rows["std_error"], fmt="o", ms=5, color=color, label=f"λ = {lambda_:g}"
        )
    axes.invert_yaxis()
    axes.set_xlabel("RMS error")
    legend(axes, beside=True)
    return figure


def _published(axes: Axes, points: pl.DataFrame, x: str, color: str, label: str | None = None) -> None:
    axes.plot(points[x], points["rmse"], "o", color=color, markerfacecolor="white", ms=5, label=label, zorder=3)
