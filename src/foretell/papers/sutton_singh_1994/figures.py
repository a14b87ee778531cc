"""The paper's three figures, and two for its open questions."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from foretell.papers.drawing import (
    BLACK,
    BLUE,
    BROWN,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    curve,
    legend,
    logarithmic,
    panels,
)
from foretell.tasks import Task

STYLES: dict[str, dict[str, Any]] = {
    "mc": {"color": BLUE, "label": "MC"},
    "td-1n": {"color": ORANGE, "label": "TD(1/n)"},
    "td-nn": {"color": GREEN, "label": "TD(n/n)"},
    "tdc": {"color": RED, "label": "TDC"},
    "ce": {"color": BLACK, "label": "CE", "linewidth": 1.1},
}
CONVENTIONAL = {"td(0)": ("TD(0)", PURPLE), "td(1)": ("TD(1)", SKY), "btd": ("BTD(0)", BROWN)}
BANDS = "Bands are one standard error."


def pyramid_table(task: Task) -> pl.DataFrame:
    """Every step of a task, in the form that `foretell simulate` reads. The ending is one more state."""
    moves = task.moves
    steps = {"from": moves.sources, "to": moves.targets, "probability": moves.chances, "reward": moves.rewards}
    return pl.DataFrame(steps).filter(pl.col("from") < len(task))


def pyramid_figure(task: Task, height: int) -> Figure:
    figure, (axes,) = panels(
        f"Figure 1: a pyramid task of height {height}",
        "Heavier lines are likelier steps. Colour is a state's true value.",
    )
    level, place = np.tril_indices(height)
    points = np.column_stack([place - level / 2, -level])
    steps = task.matrix.tocoo()
    lines = np.stack([points[steps.row], points[steps.col]], axis=1)
    axes.add_collection(LineCollection(list(lines), colors=GREY, linewidths=0.2 + 2 * steps.data, zorder=1))
    axes.scatter(points[:, 0], points[:, 1], c=task.values, s=70, edgecolors=BLACK, linewidths=0.6, zorder=2)
    axes.annotate("start", points[0], (10, 0), textcoords="offset points", va="center", size=9)
    for (across, down), outcome in zip(points[-height:], task.values[-height:], strict=True):
        axes.text(across, down - 0.85, f"{outcome:.2g}", ha="center", size=9)
    axes.text(0, -height - 0.7, "Outcome", ha="center")
    axes.set_axis_off()
    return figure


def learning_curves(title: str, table: pl.DataFrame, runs: int, ticks: list[float]) -> Figure:
    """Every method, listed in the order in which the curves end. Twins share a curve, as in the paper."""
    conventional = table["method"].n_unique() > len(STYLES)
    note = f"Simulated, {runs:,} runs. {BANDS}{' Brackets give α.' * conventional}"
    figure, (axes,) = panels(title, note, width=8 if conventional else 7, right=2.3 if conventional else 1.3)
    by_method = {method: rows for (method,), rows in table.group_by("method")}
    labels = {"mc": "MC = TD(1)[1/n]", "td-1n": "TD(1/n) = BTD(0)[1/n]"} if conventional else {}
    for method in sorted(by_method, key=lambda method: -by_method[method]["rmse"][-1]):
        style = _style(method)
        curve(axes, by_method[method], "trial", **style | {"label": labels.get(method, style["label"])})
    logarithmic(axes, "y", ticks)
    axes.set(xlabel="Trials", ylabel="RMS error", xlim=(0, table["trial"].max()))
    legend(axes, beside=True)
    return figure


def long_run_figure(table: pl.DataFrame, runs: int) -> Figure:
    figure, axes = panels("TD(1/n) and MC in the long run", f"Simulated, {runs:,} runs. {BANDS}", 2, width=8, right=0.4)
    for panel, ((task,), rows) in zip(axes, table.group_by("task", maintain_order=True), strict=True):
        for (method,), part in rows.group_by("method", maintain_order=True):
            curve(panel, part, "trial", **STYLES[method])
        logarithmic(panel, "x", [10, 100, 1000, 10_000])
        panel.set_title(task.capitalize(), size=10)
        panel.set_xlabel("Trials")
    logarithmic(axes[0], "y", [0.005, 0.01, 0.02, 0.05, 0.1, 0.2])
    axes[0].set_ylabel("RMS error")
    legend(axes[-1])
    return figure


def best_lambda_figure(table: pl.DataFrame) -> Figure:
    note = "Simulated. Dots mark the best λ; crosses, λ equal to the typical transition probability p."
    figure, axes = panels("The best fixed λ", note, 2, width=8)
    least = pl.col("rmse").min().over("task", "probability")
    table = table.with_columns(excess=100 * (pl.col("rmse") / least - 1))
    for panel, ((task,), cases) in zip(axes, table.group_by("task", maintain_order=True), strict=True):
        groups = cases.group_by("probability", maintain_order=True)
        for ((chance,), rows), color in zip(groups, (BLUE, GREEN, RED), strict=False):
            panel.plot(rows["lambda"], rows["excess"], color=color, label=f"p = {chance:.2f}")
            panel.plot(rows.sort("rmse")["lambda"][0], 0, "o", color=color)
            panel.plot(chance, np.interp(chance, rows["lambda"], rows["excess"]), "x", color=color, ms=8, mew=1.8)
        panel.set_title(task.capitalize(), size=10)
        panel.set_xlabel("λ")
        legend(panel)
    axes[0].set_ylabel("RMS error above that of the best λ, %")
    return figure


def _style(method: str) -> dict[str, Any]:
    if method in STYLES:
        return STYLES[method]
    family, bracket, step = method.partition("[")
    name, color = CONVENTIONAL[family]
    return {"color": color, "label": name + bracket + step, "linestyle": ":" if "n" in step else "--"}
