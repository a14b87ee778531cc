"""Simulated logs whose states hide some history, with their true values."""

from typing import NamedTuple

import numpy as np

import foretell as ft

TASKS = {
    "pyramid": lambda seed: ft.tasks.pyramid(15, seed=seed),
    "random acyclic": lambda seed: ft.tasks.random_acyclic(seed=seed),
    "random cyclic": lambda seed: ft.tasks.random_cyclic(seed=seed),
    "5-state walk": lambda seed: ft.tasks.random_walk(5),
    "19-state walk": lambda seed: ft.tasks.random_walk(19),
    "Boyan": lambda seed: ft.tasks.boyan(),
    "8 × 8 grid": lambda seed: ft.tasks.grid(8),
}
MERGED = {"none": 0.0, "a tenth": 0.1, "all": 1.0}


class Trial(NamedTuple):
    log: ft.Episodes
    truth: np.ndarray
    """By state of the log: the visit-weighted mean of the values of the states merged into it."""
    visits: np.ndarray
    """Expected per episode."""


def trial(name: str, merged: str, episodes: int, seed: int, cut: bool = False) -> Trial:
    """A task with a share of its states merged in random pairs; with `cut`, about a third of the episodes are open."""
    rng = np.random.default_rng(seed)
    task = TASKS[name](seed)
    pairs = min(int(np.ceil(MERGED[merged] * len(task) / 2)), len(task) // 2)
    label, shuffled = np.arange(len(task)), rng.permutation(len(task))
    label[shuffled[:pairs]] = shuffled[pairs : 2 * pairs]

    sample = task.sample(episodes, seed=rng)
    lengths = sample.lengths
    if cut:
        # Each episode is watched for a geometric number of steps that has nothing to do with its course.
        lengths = np.minimum(lengths, 1 + rng.geometric(min(0.45 / task.visits.sum(), 1), episodes))
    watched = sample.take(np.arange(episodes), lengths)
    log = ft.Episodes.from_arrays(label[watched.states], watched.rewards, lengths, lengths == sample.lengths)

    seen = log.labels.keys
    visits = np.bincount(label, task.visits)[seen]
    return Trial(log, np.bincount(label, task.visits * task.values)[seen] / visits, visits)
