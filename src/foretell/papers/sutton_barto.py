"""Sutton and Barto, "Reinforcement Learning: An Introduction": the random walks of chapters 6 and 12."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from foretell.evaluation.curves import Runs
from foretell.kernels.compiling import Floats
from foretell.papers.batches import over_runs
from foretell.papers.drawing import BLACK, BLUE, BROWN, GREEN, ORANGE, PURPLE, RED, SKY, curve, legend, panels
from foretell.papers.evidence import Claim, identical, is_positive, lower, rms_error, shown
from foretell.papers.reproduction import Reproduction
from foretell.papers.tables import error_table
from foretell.tasks import random_walk

RUNS = 100
BATCH_EPISODES = range(1, 101)
BATCH_METHODS: dict[str, dict[str, Any]] = {
    "td": {"method": "td", "update": "batch", "lambda_": 0, "alpha": 0.001, "initial": 0.5},
    "mc": {"method": "mc"},
}
SWEEP_EPISODES = range(1, 11)
SWEEP_METHODS: dict[str, dict[str, Any]] = {
    "td-accumulating": {"method": "td", "trace": "accumulating"},
    "td-replacing": {"method": "td", "trace": "replacing"},
    "true-online": {"method": "true-online"},
}
TITLES = ("TD(λ), accumulating traces", "TD(λ), replacing traces", "True online TD(λ)")
LAMBDAS = (0.0, 0.4, 0.8, 0.9, 0.95, 0.975, 0.99, 1.0)
ALPHAS = tuple(step / 100 for step in (0, 1, 2, 3, 4, 6, 8, 10, *range(12, 101, 4)))


def reproduce(runs: int | None, random: np.random.Generator) -> Reproduction:
    """Batch TD(0) against batch Monte Carlo on 5 states, and sweeps of α and λ on 19."""
    runs = runs or RUNS
    batch = over_runs(_batch_errors, runs, 1000, random)
    sweep = over_runs(_sweep_errors, runs, 100, random)
    batch_table = error_table(np.array(list(batch.values())), {"method": batch, "episode": BATCH_EPISODES})
    sweep_table = error_table(np.array(list(sweep.values())), {"method": sweep, "lambda": LAMBDAS, "alpha": ALPHAS})
    return Reproduction(
        f"Sutton and Barto: {runs:,} runs on the 5-state and on the 19-state walk.",
        {"batch": _batch_figure(batch_table, runs), "sweep": _sweep_figure(sweep_table, runs)},
        {"batch": batch_table, "sweep": sweep_table},
        _batch_claims(batch) + _sweep_claims(sweep),
        [],
    )


def _batch_errors(count: int, random: np.random.Generator) -> dict[str, Floats]:
    """By episode and run."""
    task = random_walk(5)
    runs = Runs.deal(task.sample(count * len(BATCH_EPISODES), random), count)
    return {
        name: rms_error(runs.curves(checkpoints=BATCH_EPISODES, unvisited=0.5, **options), task.values)
        for name, options in BATCH_METHODS.items()
    }


def _sweep_errors(count: int, random: np.random.Generator) -> dict[str, Floats]:
    """By λ, α and run, averaged over the episodes."""
    task = random_walk(19, outcomes=(-1, 1))
    runs = Runs.deal(task.sample(count * len(SWEEP_EPISODES), random), count)

    def errors(**options: Any) -> Any:
        return rms_error(runs.curves(checkpoints=SWEEP_EPISODES, unvisited=0.0, **options), task.values).mean(axis=0)

    return {
        name: np.array([[errors(alpha=alpha, lambda_=each, **options) for alpha in ALPHAS] for each in LAMBDAS])
        for name, options in SWEEP_METHODS.items()
    }


def _batch_claims(errors: dict[str, Floats]) -> list[Claim]:
    return [
        lower(
            f"5 states: batch TD(0) beats batch Monte Carlo {when}.",
            {"td": errors["td"][span].mean(axis=0)},
            {"mc": errors["mc"][span].mean(axis=0)},
        )
        for when, span in [("in the first 10 episodes", slice(10)), ("after 100 episodes", slice(-1, None))]
    ]


def _sweep_claims(errors: dict[str, Floats]) -> list[Claim]:
    accumulating, _, true_online = errors.values()
    claims = [
        lower(
            f"19 states, {name}: an intermediate λ beats both 0 and 1, each at its best α.",
            _best(each, LAMBDAS[1:-1]),
            _best(each, [0]) | _best(each, [1]),
        )
        for name, each in errors.items()
    ]
    ours, theirs = _best(true_online, LAMBDAS, "true-online, "), _best(accumulating, LAMBDAS, "td-accumulating, ")
    return [
        *claims,
        identical(
            "19 states: at λ = 0 the three are one method.", np.ptp([each[0] for each in errors.values()], axis=0).max()
        ),
        lower("19 states: at its best, true online TD(λ) beats accumulating traces.", ours, theirs),
        _sensitivity(accumulating, true_online),
    ]


def _best(errors: Floats, lambdas: Any, prefix: str = "") -> dict[str, Floats]:
    """The setting with the least mean error among some λ, by name."""
    some = errors[[LAMBDAS.index(each) for each in lambdas]]
    row, column = np.unravel_index(some.mean(axis=-1).argmin(), some.shape[:2])
    return {f"{prefix}λ = {lambdas[row]:g} (α = {ALPHAS[column]:g})": some[row, column]}


def _sensitivity(accumulating: Floats, true_online: Floats) -> Claim:
    """Diverging errors have no useful mean, so count the settings that do worse than not learning at all."""
    theirs, ours = ((each[:, 1:] > each[:, :1]).mean(axis=(0, 1)) for each in (accumulating, true_online))
    return Claim(
        "19 states: accumulating traces are more sensitive to α than true online TD(λ).",
        f"the share of settings that do worse than α = 0 is {shown(theirs)} against {shown(ours)}",
        is_positive(theirs - ours),
    )


def _batch_figure(table: pl.DataFrame, runs: int) -> Figure:
    note = f"Simulated, {runs:,} runs. Bands are one standard error."
    figure, (axes,) = panels("Batch updating on the 5-state walk", note)
    curve(axes, table.filter(method="mc"), "episode", RED, "Monte Carlo")
    curve(axes, table.filter(method="td"), "episode", BLUE, "TD(0)")
    axes.set(xlabel="Episodes", ylabel="RMS error", xlim=(0, BATCH_EPISODES[-1]), ylim=(0, None))
    legend(axes)
    return figure


def _sweep_figure(table: pl.DataFrame, runs: int) -> Figure:
    note = f"Simulated, {runs:,} runs. Bands are one standard error."
    figure, axes = panels("Step size and λ on the 19-state walk", note, len(TITLES), width=11, right=1.4)
    colors = (BLACK, BLUE, SKY, GREEN, BROWN, ORANGE, RED, PURPLE)
    # A curve is drawn until it has left the picture: past that, its band would flood the panel.
    inside = (pl.col("rmse").fill_null(np.inf).shift(fill_value=0).cum_max() < 0.6).over("method", "lambda")
    table = table.filter(inside).with_columns(std_error=pl.when(pl.col("std_error") < 0.03).then("std_error"))
    for panel, method, title in zip(axes, SWEEP_METHODS, TITLES, strict=True):
        for lambda_, color in zip(LAMBDAS, colors, strict=True):
            curve(panel, table.filter(pl.col("lambda") == lambda_, method=method), "alpha", color, f"λ = {lambda_:g}")
        panel.set_title(title, size=10)
        panel.set(xlabel="α", xlim=(0, 1), ylim=(0.22, 0.56))
        panel.set_xticks([0, 0.2, 0.4, 0.6, 0.8, 1], ["0", "0.2", "0.4", "0.6", "0.8", "1"])
    axes[0].set_ylabel("RMS error over the first 10 episodes")
    legend(axes[-1], beside=True, reverse=True)
    return figure
