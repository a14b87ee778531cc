"""Runs on freshly drawn tasks, scored by the paper's error measure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from foretell.evaluation.curves import Runs
from foretell.kernels.compiling import Floats, Offsets
from foretell.tasks import Task, pyramid, random_acyclic

INITIAL = 0.5
TENTH_LEVEL = np.arange(45, 55)


class Trials:
    """One run on each of some acyclic tasks of one size, measured at some of their states."""

    def __init__(self, tasks: list[Task], trials: int, random: np.random.Generator, states: Offsets | None = None):
        self.logs = [task.sample(trials, random) for task in tasks]
        self._runs = Runs.gather(self.logs)
        self.states = np.arange(len(tasks[0])) if states is None else states
        self.truth, self.chance = (array[:, self.states] for array in _values_and_visits(tasks))

    @classmethod
    def on_pyramids(cls, runs: int, trials: int, random: np.random.Generator) -> Trials:
        return cls([pyramid(seed=random) for _ in range(runs)], trials, random, TENTH_LEVEL)

    @classmethod
    def on_acyclic_tasks(cls, runs: int, trials: int, random: np.random.Generator) -> Trials:
        return cls([random_acyclic(random) for _ in range(runs)], trials, random)

    def estimates(self, checkpoints: Sequence[int], method: str, **options: Any) -> Floats:
        """By checkpoint, run and measured state; NaN where that has not been visited."""
        return self._runs.curves(method, checkpoints, **options)[..., self.states]

    def squared_error(self, estimates: Floats) -> Floats:
        """The paper's measure: the mean over the states visited, weighted by the chance of a visit."""
        unseen = np.isnan(estimates)
        weights = np.where(unseen, 0.0, self.chance)
        squares = np.where(unseen, 0.0, estimates - self.truth) ** 2
        return np.asarray((weights * squares).sum(axis=-1) / weights.sum(axis=-1))


def td(lambda_: float, alpha: float | str) -> dict[str, Any]:
    """Conventional TD(λ) as the paper starts it."""
    return {"method": "td", "lambda_": lambda_, "alpha": alpha, "initial": INITIAL}


def backward_td(alpha: float | str) -> dict[str, Any]:
    """Backward TD(0) as the paper starts it."""
    return {"method": "btd", "alpha": alpha, "initial": INITIAL}


def _values_and_visits(tasks: list[Task]) -> tuple[Floats, Floats]:
    """For all tasks at once, by substitution: setting up a sparse solve for each takes longer than learning it."""
    size = len(tasks[0])
    steps = np.zeros((len(tasks), size + 1, size + 1))
    for matrix, task in zip(steps, tasks, strict=True):
        np.add.at(matrix, (task.moves.sources, task.moves.targets), task.moves.chances)
    values, visits = np.array([task.rewards for task in tasks]), steps[:, size, :size].copy()
    for state in range(size):
        visits[:, state] += np.vecdot(visits[:, :state], steps[:, :state, state])
    for state in reversed(range(size)):
        values[:, state] += np.vecdot(values[:, state + 1 :], steps[:, state, state + 1 : size])
    return values, visits
