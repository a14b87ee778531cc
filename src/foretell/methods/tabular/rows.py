"""Episodes as the learning kernels take them."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from foretell.episodes.arrays import running_offsets
from foretell.episodes.episodes import Episodes
from foretell.episodes.labels import Labels
from foretell.kernels.compiling import Flags, Floats, Indices, Offsets
from foretell.kernels.rows import RowArrays


class EpisodeRows(NamedTuple):
    """`RowArrays` with weights and ids. Choosing some of the episodes, or cutting them short, copies no rows."""

    states: Indices
    rewards: Floats
    starts: Offsets
    stops: Offsets
    finished: Flags
    weights: Floats
    ids: pl.DataFrame | None = None

    @classmethod
    def of(cls, log: Episodes) -> EpisodeRows:
        stops = log.offsets[1:] - ~log.finished
        return cls(log.states, log.rewards, log.offsets[:-1], stops, log.finished, log.multiples, log.ids)

    @property
    def arrays(self) -> RowArrays:
        """The first argument of every learning kernel."""
        return self.states, self.rewards, self.starts, self.stops, self.finished

    @property
    def visits(self) -> int:
        return int((self.stops - self.starts).sum())

    def take(self, chosen: Flags | Offsets | slice) -> EpisodeRows:
        """Some of the episodes."""
        ids = None if self.ids is None else self.ids[np.arange(len(self.starts))[chosen]]
        per_episode = self.starts[chosen], self.stops[chosen], self.finished[chosen], self.weights[chosen]
        return EpisodeRows(self.states, self.rewards, *per_episode, ids)

    def pieces(self, size: int) -> Iterator[EpisodeRows]:
        """Runs of whole episodes with about `size` visits each."""
        visits = np.cumsum(self.stops - self.starts)
        cuts = np.searchsorted(visits, np.arange(size, visits[-1], size), "right")
        bare = self._replace(ids=None)
        for first, last in pairwise(sorted({0, *cuts.tolist(), len(visits)})):
            yield bare.take(slice(first, last))

    def episodes(self, labels: Labels) -> Episodes:
        """A copy of just these episodes."""
        lengths = self.stops - self.starts + ~self.finished
        offsets = running_offsets(lengths)
        shifts = self.starts - offsets[:-1]
        rows = np.repeat(shifts, lengths) + np.arange(offsets[-1]) if shifts.any() else slice(offsets[-1])
        states, rewards = self.states[rows].copy(), self.rewards[rows].copy()
        weights = None if (self.weights == 1).all() else self.weights.copy()
        return Episodes(labels, states, rewards, offsets, self.finished.copy(), weights, self.ids)


class Gathered:
    """Episodes in Python lists, which take one more far sooner than arrays do."""

    def __init__(self) -> None:
        self.states: list[int] = []
        self._rewards: list[float] = []
        self._starts: list[int] = []
        self._stops: list[int] = []
        self._finished: list[bool] = []

    def add(self, states: list[int], rewards: list[float]) -> None:
        """Add an episode, which is unfinished if it has one more state than rewards."""
        start, finished = len(self.states), len(states) == len(rewards)
        self.states += states
        self._rewards += rewards
        if not finished:
            self._rewards.append(0.0)
        self._starts.append(start)
        self._stops.append(start + len(rewards))
        self._finished.append(finished)

    def drain(self) -> RowArrays:
        """The arrays of the episodes so far, which are then forgotten."""
        arrays = (
            np.array(self.states, np.int32),
            np.array(self._rewards, np.float64),
            np.array(self._starts, np.int64),
            np.array(self._stops, np.int64),
            np.array(self._finished, np.bool_),
        )
        self.states, self._rewards, self._starts, self._stops, self._finished = [], [], [], [], []
        return arrays
