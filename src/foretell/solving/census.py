"""How often each state was seen, and what range the rewards allow a value."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from foretell.episodes.episodes import Episodes
from foretell.errors import InputError
from foretell.kernels.compiling import Flags, Floats, Indices
from foretell.kernels.summing import ENDING_REWARDS, ENDINGS, EPISODES, STOPS, VISITS, DealArrays, count_visits
from foretell.kernels.threads import in_threads
from foretell.solving.groups import undivided

MAX_RETURN = 1e100


class Extremes(NamedTuple):
    """The range of the rewards and of the undiscounted returns, 0 included."""

    least_reward: float = 0.0
    greatest_reward: float = 0.0
    least_return: float = 0.0
    greatest_return: float = 0.0
    oddness: float = 0.0
    """0 where every reward is −1, 0 or 1."""

    def widened(self, other: Extremes) -> Extremes:
        return Extremes(*(pick(a, b) for pick, a, b in zip((min, max, min, max, max), self, other, strict=True)))

    def check(self) -> None:
        """Refuse returns so large that their variance would overflow."""
        if (largest := max(self.greatest_return, -self.least_return)) > MAX_RETURN:
            raise InputError(f"An episode earns {largest:.3g}, and the limit is {MAX_RETURN:g}. Rescale the rewards.")

    def bounds(self, values: Floats) -> tuple[float, float]:
        """What values cannot lie outside: those of a win, draw or loss where that is all an episode earns."""
        gains, losses = self.greatest_reward > 0, self.least_reward < 0
        largest = max(self.greatest_return, -self.least_return, np.nanmax(np.abs(values), initial=0) - 1e-9)
        reach = 1.0 if self.oddness == 0 and largest <= 1 else np.inf
        return (-reach if losses else 0.0, reach if gains or not losses else 0.0)


@dataclass(frozen=True)
class Census:
    """Weighted counts. The last row of an unfinished episode is not a visit."""

    counts: Floats
    """One row per state: visits, episodes, endings, and unfinished episodes that stop there."""
    extremes: Extremes
    total: float
    unfinished: float

    @classmethod
    def of(cls, log: Episodes) -> Census:
        parts = undivided(log).parts(len(log.states))
        return reduce(add, in_threads(lambda part: cls.with_steps(log, part, np.empty((2, 0)))[0], parts))

    @classmethod
    def with_steps(cls, log: Episodes, part: DealArrays, table: Floats) -> tuple[Census, Floats]:
        """The census of some episodes, and what they earned on ending in each state.

        Unless it is empty, `table` gets the count and the summed reward of each step from i to j, at i·states + j.
        """
        counts, extremes = np.zeros((len(log.labels), 5)), np.zeros(5)
        count_visits(log.arrays, part, counts, np.full(len(counts), -1), extremes, table[0], table[1])
        endings, stops = counts[:, ENDINGS].sum(), counts[:, STOPS].sum()
        census = cls(counts[:, :ENDING_REWARDS], Extremes(*extremes.tolist()), float(endings + stops), float(stops))
        return census, counts[:, ENDING_REWARDS]

    @property
    def visits(self) -> Floats:
        return self.counts[:, VISITS]

    @property
    def episodes(self) -> Floats:
        return self.counts[:, EPISODES]

    @property
    def endings(self) -> Floats:
        return self.counts[:, ENDINGS]

    @property
    def stops(self) -> Floats:
        return self.counts[:, STOPS]

    @property
    def absent(self) -> Flags:
        """The states that have a label but no row, as in a sample of a task or a part of a log."""
        return np.asarray(~self.counts.any(axis=1))

    def moved(self, places: Indices, size: int) -> Census:
        """The same counts among `size` states, with state i at places[i]."""
        counts = np.zeros((size, 4))
        counts[places] = self.counts
        return Census(counts, self.extremes, self.total, self.unfinished)

    def __add__(self, other: Census) -> Census:
        return Census(
            self.counts + other.counts,
            self.extremes.widened(other.extremes),
            self.total + other.total,
            self.unfinished + other.unfinished,
        )
