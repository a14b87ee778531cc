"""A chain as a table of moves, and the walks drawn from it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from foretell.episodes.arrays import running_offsets
from foretell.kernels.compiling import Floats, Indices, Offsets
from foretell.kernels.sampling import accumulate_rows, walk

Uniforms = Callable[[int], Floats]
"""Gives so many more random numbers from [0, 1)."""

LARGEST_BLOCK = 1 << 20


class Block(NamedTuple):
    """Consecutive rows of a sample. An episode may run on into the next block."""

    states: Indices
    rewards: Floats
    ends: Offsets
    """For each episode that ends here, the position after its last row."""


class Moves(NamedTuple):
    """The moves out of state i are offsets[i] to offsets[i + 1].

    A chain of n states has n + 1 rows. Row n stands for the time between episodes: a move to it ends an episode, and
    a move from it starts one.
    """

    offsets: Offsets
    targets: Indices
    chances: Floats
    rewards: Floats

    @classmethod
    def of(cls, size: int, *groups: tuple[Any, Any, Any, Any]) -> Moves:
        """From groups of (source, target, chance, reward), each of which is broadcast to one shape."""
        flat = [[part.ravel() for part in np.broadcast_arrays(*group)] for group in groups]
        sources, targets, chances, rewards = map(np.concatenate, zip(*flat, strict=True))
        possible = np.flatnonzero(chances > 0)
        order = possible[np.argsort(sources[possible], kind="stable")]
        return cls(
            running_offsets(np.bincount(sources[order], minlength=size + 1)),
            targets[order].astype(np.int32),
            chances[order].astype(np.float64),
            rewards[order].astype(np.float64),
        )

    @property
    def size(self) -> int:
        """The number of states."""
        return len(self.offsets) - 2

    @property
    def sources(self) -> Offsets:
        """The row of each move."""
        return np.repeat(np.arange(self.size + 1), np.diff(self.offsets))

    def running_chances(self) -> Floats:
        """Each move's chance, plus those of the moves before it in its row."""
        totals = self.chances.copy()
        accumulate_rows(self.offsets, totals)
        return totals

    def walks(self, totals: Floats, episodes: int, uniforms: Uniforms) -> Iterator[Block]:
        """So many episodes, given `running_chances`. Where the blocks are cut has no effect on them."""
        state, length = self.size, 16 * episodes
        while episodes:
            length = min(length, LARGEST_BLOCK)
            states, rewards = np.empty(length, np.int32), np.empty(length)
            ends = np.empty(min(episodes, length), np.int64)
            rows, ended, state = walk(
                self.offsets, totals, self.targets, self.rewards, uniforms(length), state, states, rewards, ends
            )
            yield Block(states[:rows], rewards[:rows], ends[:ended])
            episodes -= ended
            length *= 2
