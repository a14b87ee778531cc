"""How often a chain comes back to a state."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from foretell.errors import InputError
from foretell.kernels.compiling import Floats

MAX_LOOP = 20_000
COLUMNS_AT_ONCE = 256


def visits_once_there(matrix: sparse.csr_array) -> Floats:
    """The expected visits to each state by an episode that starts in it: the diagonal of (I − matrix)⁻¹.

    A walk that leaves a strongly connected component never returns, so each component is solved alone.
    """
    _, component = connected_components(matrix, connection="strong")
    sizes = np.bincount(component)
    if sizes.max() > MAX_LOOP:
        raise InputError(
            f"Visit probabilities take one solve per state of a loop. This task has a loop of {sizes.max():,} states, "
            f"and the limit is {MAX_LOOP:,}. Use `task.visits`, the expected visits, which has no limit."
        )
    diagonal: Floats = 1 / (1 - matrix.diagonal())
    members, ends = np.argsort(component, kind="stable"), np.cumsum(sizes)
    for loop in np.flatnonzero(sizes > 1):
        states = members[ends[loop] - sizes[loop] : ends[loop]]
        diagonal[states] = _inverse_diagonal(sparse.eye_array(len(states)) - matrix[states][:, states])
    return diagonal


def _inverse_diagonal(system: sparse.csr_array) -> Floats:
    size, factors = system.shape[0], splu(system.tocsc())
    parts = [
        factors.solve(np.eye(size, min(COLUMNS_AT_ONCE, size - first), -first)).diagonal(-first).copy()
        for first in range(0, size, COLUMNS_AT_ONCE)
    ]
    return np.concatenate(parts)
