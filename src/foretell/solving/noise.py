"""The sampling noise of an estimate, from how its groups of episodes disagree."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foretell.episodes.keys import stable_keys
from foretell.kernels.compiling import Floats
from foretell.solving.chains import Solution
from foretell.solving.tally import Tally

Bounds = tuple[float, float]

_BORROWED_EPISODES = 2
"""How much say the other states have in a state's variance."""


def room(values: Floats, bounds: Bounds) -> Floats:
    """How variance goes with the value: p(1 − p) for a chance, the distance to a single bound, or else 1."""
    lower, upper = bounds
    below = values - lower if np.isfinite(lower) else np.ones_like(values)
    return np.maximum(below * (upper - values if np.isfinite(upper) else 1), 0)


def sum_of_squares(rows: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", rows, rows)
    return squares


@dataclass(frozen=True)
class Noise:
    """One entry or row per state."""

    influence: Floats
    """How far each group (columns) moves the value. Products of two, summed over groups, are covariances."""
    variance: Floats
    dispersion: Floats
    """Variance per unit of `room`: for a chance, one over the effective number of episodes. NaN if unknown."""
    episodes: Floats
    bounded: bool

    @classmethod
    def of(cls, tally: Tally, kind: str, solution: Solution, errors: Floats, bounds: Bounds) -> Noise:
        """From the summed errors by state and group, which it uses up."""
        groups, bounded = errors.shape[1], bool(np.isfinite(bounds).all())
        errors -= errors.mean(axis=1, keepdims=True)
        rounding = 1e-12 * np.abs(solution.value).max(initial=0) * np.minimum(solution.visits, 1e9)
        errors *= np.sqrt(groups / (groups - 1)) * (sum_of_squares(errors) > rounding**2)[:, None]

        # Within an episode, one-step errors add up like independent draws, while returns move together.
        episodes = np.maximum(tally.census.episodes, 1)
        space = room(solution.value, bounds)
        exposure = space * (solution.visits / episodes) ** (1 if kind == "ce" else 2)
        typical = _typical_variance(sum_of_squares(errors), episodes - 1, exposure)
        if bounded and not typical > 0:
            typical = 1.0

        # A few episodes say little about their own spread, and one says nothing, so each state borrows from the rest.
        trust = episodes / (episodes - 1 + _BORROWED_EPISODES)
        borrowed = np.sqrt(trust * _BORROWED_EPISODES * np.nan_to_num(typical) * exposure / groups)[:, None]
        errors *= np.sqrt(trust)[:, None]
        errors += _signs(tally, groups) * borrowed
        influence = solution.system.spread(errors)
        variance = np.full(len(space), np.nan) if np.isnan(typical) else sum_of_squares(influence)

        # At a bound there is no spread to measure, only the number of episodes that have not left it.
        unmeasured = (1.0 if bounded else typical) / episodes
        inside = space > 1e-12 * (1 if bounded else space.max(initial=0))
        return cls(influence, variance, np.divide(variance, space, out=unmeasured, where=inside), episodes, bounded)

    @cached_property
    def freedom(self) -> Floats:
        """The degrees of freedom of `variance`."""
        groups = self.influence.shape[1]
        most: Floats = np.minimum(self.episodes - 1 + _BORROWED_EPISODES, groups - 1)
        if self.bounded:
            return most
        # Satterthwaite: where a few episodes make up most of the variance, it is that much less certain.
        shares = self.influence**2 / np.where(self.variance > 0, self.variance, 1)[:, None]
        return np.asarray(np.clip(2 / np.maximum(sum_of_squares(shares) - 1 / groups, 2 / groups), 2, most))


def _typical_variance(squares: Floats, freedom: Floats, exposure: Floats) -> float:
    """The variance of an episode's error per unit of exposure, over all states; NaN if none has two episodes."""
    if not freedom.any():
        return np.nan
    say = (freedom > 0) / (freedom + 20)  # a busy state counts for no more than a fairly common one
    total = float(np.sum(say * freedom * exposure))
    return float(np.sum(say * squares)) / total if total > 0 else 0.0


def _signs(tally: Tally, groups: int) -> np.typing.NDArray[np.int8]:
    """A fixed ±1 for each state and group, unrelated between states, so borrowed noise spreads as real noise does."""
    multipliers = (2 * np.arange(max(groups // 32, 1), dtype=np.uint64) + np.uint64(1)) ** np.uint64(41)
    words = (stable_keys(tally.labels.frame)[:, None] * multipliers >> np.uint64(32)).astype("<u4")
    return 2 * np.unpackbits(words.view(np.uint8), axis=1, count=groups).view(np.int8) - 1
