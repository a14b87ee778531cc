"""The sampling noise of an estimate, from how its groups of episodes disagree."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from foretell.kernels.compiling import Floats, Hashes
from foretell.solving.chains import Solution

Bounds = tuple[float, float]

PRIOR_EPISODES = 2.0
"""How many episodes' worth of say the other states have in a state's variance."""


def room(values: Floats, bounds: Bounds) -> Floats:
    """How variance goes with the value: p(1 − p) for a chance, the distance to a single bound, or else 1."""
    lower, upper = bounds
    below = values - lower if np.isfinite(lower) else np.ones_like(values)
    return np.maximum(below * (upper - values if np.isfinite(upper) else 1), 0)


@dataclass(frozen=True)
class Noise:
    """One entry or row per state."""

    influence: Floats
    """How far each group (columns) moves the value. Products of two, summed over groups, are covariances."""
    variance: Floats
    dispersion: Floats
    """Variance per unit of `room`: for a chance, one over the effective number of episodes."""

    @classmethod
    def of(
        cls, solution: Solution, errors: Floats, episodes: Floats, keys: Hashes, bounds: Bounds, power: int
    ) -> Noise:
        """From the groups' summed errors. An episode's error has a variance like (its visits to the state)^power."""
        groups = errors.shape[1]
        errors = (errors - errors.mean(axis=1, keepdims=True)) * np.sqrt(groups / (groups - 1))
        episodes = np.maximum(episodes, 1)
        space = room(solution.value, bounds)
        exposure = (solution.visits / episodes) ** power
        pooled = _pooled(np.einsum("ij,ij->i", errors, errors), episodes - 1, space * exposure)
        if np.isfinite(bounds).all() and not pooled > 0:
            pooled = 1.0

        # A few episodes say little about their own spread, and one says nothing, so each state borrows from the rest.
        trust = episodes / (episodes - 1 + PRIOR_EPISODES)
        borrowed = np.sqrt(trust * PRIOR_EPISODES * np.nan_to_num(pooled) * space * exposure / groups)
        influence = solution.system.spread(np.sqrt(trust)[:, None] * errors + borrowed[:, None] * _signs(keys, groups))
        variance = np.einsum("ij,ij->i", influence, influence) + 0 * pooled

        # At a bound there is no spread to measure, only the number of episodes that have not left it.
        unmeasured = (1.0 if np.isfinite(bounds).all() else pooled) / episodes
        at_bound = space <= 1e-12 * space.max(initial=0)
        return cls(influence, variance, np.where(at_bound, unmeasured, variance / np.where(at_bound, 1, space)))


def _pooled(squares: Floats, freedom: Floats, exposure: Floats) -> float:
    """The typical variance of an episode's error per unit of exposure; NaN if no state has two episodes."""
    if not freedom.any():
        return np.nan
    say = 1 / (freedom + 20)  # a busy state counts for no more than a fairly common one
    total = float(np.sum(say * freedom * exposure))
    return float(np.sum(say * squares * (freedom > 0))) / total if total > 0 else 0.0


def _signs(keys: Hashes, groups: int) -> Floats:
    """A fixed ±1 for each state and group, unrelated between states, so borrowed noise spreads as real noise does."""
    multipliers = (2 * np.arange(max(groups // 32, 1), dtype=np.uint64) + np.uint64(1)) ** np.uint64(41)
    words = (keys[:, None] * multipliers >> np.uint64(32)).astype("<u4")
    return np.unpackbits(words.view(np.uint8), axis=1, count=groups) * 2.0 - 1
