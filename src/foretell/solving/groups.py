"""Episodes dealt into groups by a hash of their ids. How the groups disagree gives error bars clustered by episode."""

from typing import NamedTuple

import numpy as np

from foretell.episodes.episodes import Episodes
from foretell.kernels.compiling import Floats, Offsets

_PIECES = 6


class Deals(NamedTuple):
    """Which episode counts in which group, and for how much; sorted by group."""

    episodes: Offsets
    groups: Offsets
    shares: Floats


def group_count(states: int, edges: int) -> int:
    """From 1,024 groups for a small chain down to 16, so that memory follows states and edges.

    It is a power of two that never grows with the chain, so the groups of a part of a log fold into those of the whole.
    """
    wanted = min(max(2**16 // max(states, 1), 32), 2**24 // max(edges, states, 1))
    return 1 << (min(max(wanted, 16), 1024).bit_length() - 1)


def undivided(log: Episodes) -> Deals:
    """Every episode in one group, at its full weight."""
    shares = np.ones(len(log)) if log.weights is None else log.weights
    return Deals(np.arange(len(log)), np.zeros(len(log), np.int64), shares)


def dealt(log: Episodes, count: int) -> Deals:
    """Episodes in `count` groups, with shares whose squares add up to each one's weight.

    That gives an episode of weight w the variance of w independent ones. A heavy episode goes to several groups, so
    that little hangs on which other episode it happens to meet there.
    """
    episodes, _, shares = undivided(log)
    keys = log.keys
    if log.weights is not None:
        pieces = np.clip(log.weights, 1, _PIECES).astype(np.int64)
        episodes = np.repeat(episodes, pieces)
        piece = np.arange(len(episodes)) - np.repeat(np.cumsum(pieces) - pieces, pieces)
        keys = keys[episodes] >> (10 * piece).astype(np.uint64)
        shares = np.minimum(log.weights, np.sqrt(log.weights / pieces))[episodes]
    groups = (keys & np.uint64(count - 1)).astype(np.uint16)
    order = np.argsort(groups, kind="stable")
    return Deals(episodes[order], groups[order].astype(np.int64), shares[order])
