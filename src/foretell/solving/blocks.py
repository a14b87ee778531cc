"""Solvers of x = b + P x for one diagonal block of a chain's equations, each suited to a shape of graph."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import linalg
from scipy.sparse import csr_array, eye_array
from scipy.sparse import linalg as sparse_linalg
from scipy.sparse.csgraph import reverse_cuthill_mckee

from foretell.errors import SolveError
from foretell.kernels.compiling import Floats
from foretell.solving.iteration import GaussSeidel, IncompleteFactors

Solver = Callable[[Floats, float], Floats]
"""From right-hand sides, one per column, and the relative residual that would do, to solutions."""

_FEW_STATES = 300
_DENSE_STATES = 2_000
_CORRIDOR_WIDTH = 40
_TRIAL_STEPS = 80
"""About what the factors of a grid cost."""
_MOST_STEPS = 1_000


def ordered_solver(moves: csr_array, acyclic: bool) -> Solver:
    """For states sorted so that each leads only to earlier ones, or round small loops: no fill-in to speak of."""
    if not moves.nnz:
        return lambda sides, _: sides
    if not acyclic:
        return _factorised(moves, "NATURAL")
    matrix = eye_array(moves.shape[0], format="csr") - moves
    return lambda sides, _: sparse_linalg.spsolve_triangular(matrix, sides, lower=True)


class CyclicSolver:
    """For states that all reach one another. It keeps to the cheapest way that has not yet stalled on them."""

    def __init__(self, moves: csr_array) -> None:
        self._untried = _ways(moves)
        self._solver = next(self._untried)

    def __call__(self, sides: Floats, tolerance: float) -> Floats:
        while True:
            try:
                return self._solver(sides, tolerance)
            except SolveError:
                if (following := next(self._untried, None)) is None:
                    raise
                self._solver = following


def _ways(moves: csr_array) -> Iterator[Solver]:
    size = moves.shape[0]
    if size <= _FEW_STATES:
        yield _dense(moves)
        return
    sweeps = GaussSeidel(moves)
    if sweeps.bandwidth > _CORRIDOR_WIDTH:
        yield partial(sweeps.solve, steps=_TRIAL_STEPS)
    # A corridor or a grid may mix too slowly to iterate on, but it is narrow, so its factors stay sparse.
    if sweeps.bandwidth <= _CORRIDOR_WIDTH or _bandwidth(moves) <= 3 * np.sqrt(size):
        yield _factorised(moves, "MMD_AT_PLUS_A")
    elif size <= _DENSE_STATES:
        yield _dense(moves)
    else:
        yield partial(sweeps.solve, steps=_MOST_STEPS)
        yield partial(IncompleteFactors(moves).solve, steps=_MOST_STEPS)


def _dense(moves: csr_array) -> Solver:
    with warnings.catch_warnings(action="ignore"):  # a singular matrix fails the caller's check
        factors = linalg.lu_factor(np.eye(moves.shape[0]) - moves.toarray(), check_finite=False)
    return lambda sides, _: linalg.lu_solve(factors, sides, check_finite=False)


def _factorised(moves: csr_array, ordering: str) -> Solver:
    matrix = (eye_array(moves.shape[0], format="csr") - moves).tocsc()
    # The diagonal dominates, so elimination is stable without pivoting.
    try:
        factors = sparse_linalg.splu(matrix, ordering, diag_pivot_thresh=0, options={"SymmetricMode": True})
    except RuntimeError as error:
        raise SolveError(f"The chain's equations could not be factorised: {error}.") from error
    return lambda sides, _: factors.solve(sides)


def _bandwidth(moves: csr_array) -> int:
    """How far apart linked states stand, once lined up to keep them close."""
    place = np.argsort(reverse_cuthill_mckee(moves))
    entries = moves.tocoo()
    return int(np.abs(place[entries.row] - place[entries.col]).max())
