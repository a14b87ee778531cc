"""Is the best fixed λ near the typical transition probability, as the paper's rule of thumb has it?"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from foretell.kernels.compiling import Floats, Offsets
from foretell.papers.batches import over_runs
from foretell.papers.evidence import Answer, Verdict, at_best_alpha, is_positive, root_of_mean
from foretell.papers.sutton_singh_1994.trials import TENTH_LEVEL, Trials, td
from foretell.papers.tables import error_table
from foretell.tasks import Task, pyramid, random_acyclic

POWERS = (0, 1, 5)
LAMBDAS = np.arange(11) / 10
ALPHAS = (0.05, 0.07, 0.1, 0.15, 0.25, 0.4)
NEAR = 0.15


class Family(NamedTuple):
    """A kind of task, run and measured as in the paper."""

    make: Callable[..., Task]
    trials: int
    states: Offsets | None
    batch: int


FAMILIES = {"pyramid": Family(pyramid, 1000, TENTH_LEVEL, 5), "random acyclic": Family(random_acyclic, 200, None, 100)}


class Case(NamedTuple):
    """A family of tasks with one typical transition probability, and its errors by λ and run."""

    task: str
    chance: float
    errors: Floats

    @property
    def verdict(self) -> Verdict:
        """Whether the best λ near the probability beats the best of the others."""
        near = np.abs(LAMBDAS - self.chance) <= NEAR + 1e-9
        inside, outside = (each[each.mean(axis=-1).argmin()] for each in (self.errors[near], self.errors[~near]))
        return is_positive(outside - inside)

    @property
    def cost(self) -> float:
        """The share by which following the rule raises the error."""
        means = self.errors.mean(axis=-1)
        return float(np.interp(self.chance, LAMBDAS, means) / means.min() - 1)

    def __str__(self) -> str:
        best, runs = LAMBDAS[self.errors.mean(axis=-1).argmin()], self.errors.shape[-1]
        return (
            f"{self.task}, probability {self.chance:.2f}, {runs:,} runs: the best λ is {best:g}, and the rule costs "
            f"{self.cost:.0%} ({self.verdict})"
        )

    def table(self) -> pl.DataFrame:
        return error_table(
            self.errors[None, None], {"task": [self.task], "probability": [self.chance], "lambda": LAMBDAS}
        )


def best_lambda(runs: tuple[int, int], random: np.random.Generator) -> tuple[pl.DataFrame, Answer]:
    """TD(λ) with its best α, on so many of each of the paper's tasks, made more even or more certain."""
    cases = []
    for (task, family), count in zip(FAMILIES.items(), runs, strict=True):
        found = over_runs(partial(_measure, family), count, family.batch, random)
        for power in POWERS:
            typical = round(float(found["typical", power].mean()), 2)
            _, errors = at_best_alpha(root_of_mean(found["squares", power]).mean(axis=-2))  # over the checkpoints
            cases.append(Case(task, typical, errors))
    held, failed = (sum(case.verdict == verdict for case in cases) for verdict in (Verdict.HELD, Verdict.FAILED))
    opening = "Yes" if held == len(cases) else "Not in general" if failed else "Too close to call"
    conclusion = (
        f"{opening}. The best λ is surely within {NEAR} of it in {held} of {len(cases)} cases, and surely further off "
        f"in {failed}. Following the rule raises the error by up to {max(case.cost for case in cases):.0%}."
    )
    answer = Answer("Is the best fixed λ near the typical transition probability?", list(map(str, cases)), conclusion)
    return pl.concat(case.table() for case in cases), answer


def _measure(family: Family, runs: int, random: np.random.Generator) -> dict[tuple[str, int], Floats]:
    found = {}
    drawn = [family.make(seed=random) for _ in range(runs)]
    checkpoints = [family.trials * tenths // 10 for tenths in range(1, 11, 2)]
    for power in POWERS:
        tasks = [_sharpened(task, power) for task in drawn]
        trials = Trials(tasks, family.trials, random, family.states)
        estimates = [[trials.estimates(checkpoints, **td(each, alpha)) for alpha in ALPHAS] for each in LAMBDAS]
        found["squares", power] = trials.squared_error(np.array(estimates))
        found["typical", power] = np.array([_typical_chance(task) for task in tasks])
    return found


def _sharpened(task: Task, power: int) -> Task:
    """The same task with each move's chance raised to a power, and each state's scaled back to a total of 1."""
    moves = task.moves
    raised = moves.chances**power
    return Task(task.name, moves._replace(chances=raised / np.bincount(moves.sources, raised)[moves.sources]))


def _typical_chance(task: Task) -> float:
    """The expected probability of the transition taken, averaged over the states that lead to other states."""
    moves, side = task.moves, len(task) + 1
    # Moves to one state are one transition, but the two endings of a random acyclic task are two.
    transitions = np.bincount(
        (moves.sources * side + moves.targets) * 2 + (moves.rewards > 0), moves.chances, 2 * side**2
    )
    by_state = transitions.reshape(side, -1)[:-1]
    return float((by_state**2).sum(axis=1)[by_state[:, :-2].any(axis=1)].mean())
