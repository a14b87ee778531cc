"""Which states can get where. Asked before any solve, since a closed loop makes a solver return nonsense."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from foretell.kernels.compiling import Flags


def reaches(links: csr_array, targets: Flags) -> Flags:
    """Whether each state is a target or has a path to one. Every stored entry of `links` counts as a step."""
    if targets.all() or not targets.any():
        return targets.copy()
    steps = dijkstra(links.T, indices=np.flatnonzero(targets), unweighted=True, min_only=True)
    return np.asarray(np.isfinite(steps))


def on_a_cycle(links: csr_array) -> Flags:
    """Whether each state has a path back to itself."""
    _, component = connected_components(links, connection="strong")
    return np.asarray((np.bincount(component)[component] > 1) | (links.diagonal() > 0))
