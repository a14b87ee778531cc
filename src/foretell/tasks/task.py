"""A Markov chain with rewards: what is exactly true of it, and samples from it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from foretell.arguments import check_fraction, whole_number
from foretell.episodes.episodes import Episodes
from foretell.episodes.labels import Labels
from foretell.episodes.origin import Origin
from foretell.errors import InputError
from foretell.kernels.compiling import Floats
from foretell.solving.systems import System, solve_chain
from foretell.tasks.checks import Seed, generator
from foretell.tasks.moves import Block, Moves, Uniforms
from foretell.tasks.revisits import visits_once_there

MAX_ROWS = 2_000_000_000
MAX_ROWS_IN_MEMORY = 500_000_000
ROWS_BEFORE_CHECK = 10_000_000


class Task:
    """A chain whose episodes all end. Make one with a function of `ft.tasks`.

    States are numbered from 0, and every array here has one entry per state in that order. Unless `from_matrix` was
    given names, a state's label is its number, so `estimate[s]` estimates `task.values[s]`.
    """

    def __init__(self, name: str, moves: Moves, labels: Labels | None = None) -> None:
        self.name = name
        self.moves = moves
        self._labels = labels

    def __len__(self) -> int:
        return self.moves.size

    def __repr__(self) -> str:
        return f"<Task: {self.name}, {len(self):,} states>"

    @cached_property
    def labels(self) -> Labels:
        """The states' labels; `labels.keys` lists them."""
        return self._labels or Labels.numbered(len(self))

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """The chance of each step between states. What a row lacks of 1 is the chance of ending there."""
        moves, size = self.moves, len(self)
        whole = sparse.csr_array((moves.chances, moves.targets, moves.offsets), shape=(size + 1, size + 1))
        inner = whole[:size, :size]
        inner.sum_duplicates()
        return inner

    @cached_property
    def start(self) -> Floats:
        """The chance that an episode starts in each state."""
        first = self.moves.offsets[-2]
        return np.bincount(self.moves.targets[first:], self.moves.chances[first:], len(self)).astype(np.float64)

    @cached_property
    def rewards(self) -> Floats:
        """The expected reward on leaving each state, outcomes included."""
        return np.add.reduceat(self.moves.chances * self.moves.rewards, self.moves.offsets[:-1])[:-1]

    @cached_property
    def values(self) -> Floats:
        """The expected return from each state, undiscounted."""
        return solve_chain(self.matrix, self.rewards)

    def values_at(self, discount: float) -> Floats:
        """The expected return from each state under a discount."""
        discount = check_fraction("discount", discount)
        return self.values if discount == 1 else solve_chain(discount * self.matrix, self.rewards)

    @cached_property
    def visits(self) -> Floats:
        """The expected number of visits to each state in one episode."""
        # visits = start + visits @ matrix. A column may add up to more than 1, which makes its leak negative.
        arrivals = self.matrix.T.tocsr()
        return np.maximum(System(arrivals, 1 - arrivals.sum(axis=1)).solve(self.start), 0.0)

    @cached_property
    def visit_probabilities(self) -> Floats:
        """The chance that an episode visits each state at least once."""
        return np.minimum(self.visits / visits_once_there(self.matrix), 1.0)

    def truth(self, discount: float = 1.0) -> pl.DataFrame:
        """A table of `state` and exact `value`."""
        return self.labels.frame.with_columns(value=self.values_at(discount))

    def sample(self, episodes: int, seed: Seed = None) -> Episodes:
        """Simulate so many episodes. With the same seed, a larger sample begins with the smaller one.

        The log has all of the task's labels, visited or not, so its `states` index `values`.
        """
        return self.sample_with(episodes, generator(seed).random)

    def sample_with(self, episodes: int, uniforms: Uniforms) -> Episodes:
        """`sample`, from another source of random numbers."""
        blocks = list(self.blocks(episodes, uniforms, MAX_ROWS_IN_MEMORY))
        ends, rows = [np.zeros(1, np.int64)], 0
        for block in blocks:
            ends.append(block.ends + rows)
            rows += len(block.states)
        offsets = np.concatenate(ends)
        return Episodes(
            self.labels,
            np.concatenate([block.states for block in blocks]),
            np.concatenate([block.rewards for block in blocks]),
            offsets,
            np.ones(len(offsets) - 1, np.bool_),
            origin=Origin(sources=(f"simulated {self.name}",), rows=rows),
        )

    def blocks(self, episodes: int, uniforms: Uniforms, most_rows: int = MAX_ROWS) -> Iterator[Block]:
        """A sample piece by piece, refused early if it would come to more than `most_rows`."""
        episodes = whole_number("episodes", episodes, 1, most_rows)
        rows = ended = 0
        for block in self.moves.walks(self._running_chances, episodes, uniforms):
            rows, ended = rows + len(block.states), ended + len(block.ends)
            if rows > ROWS_BEFORE_CHECK and (expected := episodes * self._mean_length(rows, ended)) > most_rows:
                raise InputError(
                    f"{episodes:,} episodes of this task would have about {expected:,.0f} rows, and the limit is "
                    f"{most_rows:,}. Ask for fewer episodes or a smaller task."
                )
            yield block

    def _mean_length(self, rows: int, ended: int) -> float:
        """As sampled so far, unless too few episodes have ended to tell: the exact figure takes a solve."""
        return rows / ended if ended >= 100 else float(self.visits.sum())

    @cached_property
    def _running_chances(self) -> Floats:
        return self.moves.running_chances()
