"""Squared errors as multiples of `ce`'s, with TD tuned in hindsight. Usage: python benchmarks/accuracy.py [RUNS]

Each state's error is weighted by its expected visits, over the states that the run has seen. The random tasks are
drawn afresh for each run. Every method sees the same episodes.
"""

import sys
from itertools import product

import numpy as np

import foretell as ft
from foretell.evaluation.curves import Runs
from foretell.kernels.threads import in_threads

CHECKPOINTS = [100, 1000]
LAMBDAS = [0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 1]
CONSTANT = [{"alpha": a, "lambda_": k} for a, k in product(np.geomspace(0.0005, 1, 20), LAMBDAS)]
DECAYING = [
    {"alpha": a, "decay": a / pace, "lambda_": k}  # in the long run the step size is pace / n
    for a, pace, k in product([0.1, 0.3, 1], [0.5, 1, 2, 4, 8, 16, 32], LAMBDAS)
]
CONTENDERS = {
    "`ce`": ("ce", [{}]),
    "`tdc-plus`": ("tdc-plus", [{}]),
    "`tdc`": ("tdc", [{}]),
    "`mc`": ("mc", [{}]),
    "`td`, defaults": ("td", [{}]),
    "tuned constant α": ("true-online", CONSTANT),
    "tuned decaying α": ("true-online", DECAYING),
    "`hl`, tuned λ": ("hl", [{"lambda_": k} for k in (1, 0.9999, 0.999, 0.99)]),
}
# Each task from a seed, and the initial value of the methods that need one.
TASKS = {
    "pyramid": (lambda seed: ft.tasks.pyramid(seed=seed), 0.5),
    "random acyclic": (lambda seed: ft.tasks.random_acyclic(seed=seed), 0.5),
    "5-state walk": (lambda _: ft.tasks.random_walk(5), 0.5),
    "19-state walk": (lambda _: ft.tasks.random_walk(19, outcomes=(-1, 1)), 0.0),
    "random cyclic": (lambda seed: ft.tasks.random_cyclic(seed=seed), 0.5),
    "Boyan": (lambda _: ft.tasks.boyan(), 0.0),
    "8 × 8 grid": (lambda _: ft.tasks.grid(), 0.0),
}


def squared_errors(make, initial, count, contenders=CONTENDERS):
    """Each contender's error at each checkpoint, under the setting that turns out best there."""
    tasks = [make(seed) for seed in range(count)]
    runs = Runs.gather([task.sample(CHECKPOINTS[-1], seed=10**6 + run) for run, task in enumerate(tasks)])
    truth = np.array([task.values for task in tasks])
    seen = ~np.isnan(runs.curves("mc", CHECKPOINTS))
    weights = seen * np.array([task.visits for task in tasks])
    weights /= weights.sum(axis=-1, keepdims=True)

    def error(method, options):
        start = {"initial": initial} if method in ("td", "btd", "true-online", "hl") else {}
        values = runs.curves(method, CHECKPOINTS, unvisited=0.0, **options, **start)
        with np.errstate(all="ignore"):
            return (weights * (values - truth) ** 2).sum(axis=-1).mean(axis=-1)

    return {
        name: np.nanmin(in_threads(lambda options, method=method: error(method, options), grid), axis=0)
        for name, (method, grid) in contenders.items()
    }


def print_row(*cells):
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def main(count):
    others = list(CONTENDERS)[1:]
    print_row("Task", "Episodes", *others)
    print("|---|" + "--:|" * len(CONTENDERS))
    ratios = []
    for name, (make, initial) in TASKS.items():
        errors = squared_errors(make, initial, count)
        for k, episodes in enumerate(CHECKPOINTS):
            ratios.append([errors[other][k] / errors["`ce`"][k] for other in others])
            print_row(name, f"{episodes:,}", *ratios[-1])
    means = np.exp(np.log(ratios).mean(axis=0))
    print_row("geometric mean", "", *means)
    print_row("`tdc-plus` as a multiple of it", "", *(means[0] / means))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
