"""Does TD(1/n) or MC win in the long run?"""

import numpy as np
import polars as pl

from foretell.kernels.compiling import Floats
from foretell.papers.batches import over_runs
from foretell.papers.evidence import Answer, Verdict, is_positive, root_of_mean, shown
from foretell.papers.sutton_singh_1994.trials import Trials
from foretell.papers.tables import error_table

TRIALS = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000)
TASKS = {"pyramid": Trials.on_pyramids, "random acyclic": Trials.on_acyclic_tasks}
METHODS = ("mc", "td-1n")


def long_run(runs: int, random: np.random.Generator) -> tuple[pl.DataFrame, Answer]:
    """Both methods for ten times as many trials as the paper's longest runs."""
    errors = root_of_mean(np.array(list(over_runs(_measure, runs, 5, random).values())))
    measured = [
        f"{task}, trial {TRIALS[at]:,}: mc {shown(mc[at])}, td-1n {shown(td[at])}, "
        f"ratio {td[at].mean() / mc[at].mean():.2f}"
        for task, (mc, td) in zip(TASKS, errors, strict=True)
        for at in (-4, -1)
    ]
    winners = {Verdict.HELD: "MC wins", Verdict.FAILED: "TD(1/n) wins", Verdict.UNCLEAR: "it is too close to call"}
    endings = [
        f"{winners[is_positive(td[-1] - mc[-1])]} on the {task} task"
        for task, (mc, td) in zip(TASKS, errors, strict=True)
    ]
    question = f"Does TD(1/n) or MC win in the long run? ({runs} runs)"
    table = error_table(errors, {"task": TASKS, "method": METHODS, "trial": TRIALS})
    return table, Answer(question, measured, f"After {TRIALS[-1]:,} trials, {'; '.join(endings)}.")


def _measure(runs: int, random: np.random.Generator) -> dict[str, Floats]:
    measured = {}
    for task, make in TASKS.items():
        trials = make(runs, TRIALS[-1], random)
        measured[task] = np.array([trials.squared_error(trials.estimates(TRIALS, method)) for method in METHODS])
    return measured
