"""Episodes dealt into groups by a hash of their ids. How the groups disagree gives error bars clustered by episode."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from foretell.episodes.episodes import Episodes
from foretell.kernels.compiling import Flags, Floats, Offsets
from foretell.kernels.summing import DealArrays
from foretell.kernels.threads import spans

_PIECES = 6


@dataclass(frozen=True)
class Deals:
    """Which episode counts in which group, and for how much."""

    episodes: Offsets
    groups: Offsets
    shares: Floats
    group_count: int

    def among(self, chosen: Flags) -> Deals:
        """Those of the chosen episodes."""
        return self._at(np.flatnonzero(chosen[self.episodes] if chosen.any() else ()))

    def by_group(self) -> Deals:
        """The same, one group after another."""
        return self._at(np.argsort(self.groups.astype(np.uint16), kind="stable"))

    def parts(self, rows: int) -> list[DealArrays]:
        """A part for each thread that so many rows would repay."""
        pieces = (slice(*span) for span in spans(len(self.episodes), rows))
        return [(self.episodes[piece], self.groups[piece], self.shares[piece]) for piece in pieces]

    def _at(self, index: Offsets) -> Deals:
        return Deals(self.episodes[index], self.groups[index], self.shares[index], self.group_count)


def group_count(states: int, edges: int) -> int:
    """From 1,024 groups for a small chain down to 16, so that memory follows states and edges.

    It is a power of two that never grows with the chain, so the groups of a part of a log fold into those of the whole.
    """
    wanted = min(max(2**16 // max(states, 1), 32), 2**24 // max(edges, states, 1))
    return 1 << (min(max(wanted, 16), 1024).bit_length() - 1)


def undivided(log: Episodes) -> Deals:
    """Every episode in one group, at its full weight."""
    return Deals(np.arange(len(log)), np.zeros(len(log), np.int64), log.multiples, 1)


def dealt(log: Episodes, count: int) -> Deals:
    """Episodes in `count` groups, with shares whose squares add up to each one's weight.

    That gives an episode of weight w the variance of w independent ones. A heavy episode goes to several groups, so
    that little hangs on which other episode it happens to meet there.
    """
    whole = undivided(log)
    episodes, shares, keys = whole.episodes, whole.shares, log.keys
    if log.weights is not None:
        pieces = np.clip(log.weights, 1, _PIECES).astype(np.int64)
        episodes = np.repeat(episodes, pieces)
        piece = np.arange(len(episodes)) - np.repeat(np.cumsum(pieces) - pieces, pieces)
        keys = keys[episodes] >> (10 * piece).astype(np.uint64)
        shares = np.minimum(log.weights, np.sqrt(log.weights / pieces))[episodes]
    return Deals(episodes, (keys & np.uint64(count - 1)).view(np.int64), shares, count)
