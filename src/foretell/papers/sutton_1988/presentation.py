"""Repeated presentation on many small training sets at once."""

from typing import Any

import numpy as np

from foretell.episodes.episodes import Episodes
from foretell.kernels.compiling import Floats
from foretell.kernels.presentations import present_repeatedly


def presented(log: Episodes, weights: Any, alpha: float, lambda_: float, tolerance: float, rounds: int) -> Floats:
    """A row of weights per set after at most so many rounds, worked in the precision of `weights`."""
    weights = weights.copy()
    settings = np.array([alpha, lambda_, tolerance], weights.dtype)
    present_repeatedly(log.states, log.rewards.astype(weights.dtype), log.offsets, weights, settings, rounds)
    return np.asarray(weights, np.float64)


def limit(log: Episodes, sets: int, lambda_: float, initial: float) -> Floats:
    """Where the rounds converge, as `td` with update="batch" finds it, but by one dense solve for all sets.

    A round adds b − Aw, so a round from 0 gives b and one from each unit vector gives a column of A.
    """
    size = len(log.labels)
    starts = np.broadcast_to(np.eye(size + 1, size)[:, None], (size + 1, sets, size))
    *from_units, side = (presented(log, start, 1, lambda_, 0, 1) - start for start in starts)
    system = side[..., None] - np.stack(from_units, axis=-1)
    unvisited = ~system.any(axis=-1)
    system += unvisited[..., None] * np.eye(size)
    return np.asarray(np.linalg.solve(system, np.where(unvisited, initial, side)[..., None])[..., 0], np.float64)
