"""Solvers for one diagonal block of a chain's equations, each suited to a shape of graph."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from scipy import linalg
from scipy.sparse import csr_array
from scipy.sparse import linalg as sparse_linalg
from scipy.sparse.csgraph import reverse_cuthill_mckee

from foretell.errors import SolveError
from foretell.kernels.compiling import Floats
from foretell.kernels.threads import in_threads

Solver = Callable[[Floats], Floats]
"""From right-hand sides, one per column, to solutions."""

DENSE_STATES = 2_000
_ITERATIONS = 600


def ordered_solver(block: csr_array, acyclic: bool) -> Solver:
    """For states sorted so that each leads only to earlier ones, or round small loops: no fill-in to speak of."""
    if acyclic:
        return partial(sparse_linalg.spsolve_triangular, block, lower=True)
    return _factorised(block, "NATURAL")


def cyclic_solver(block: csr_array) -> Solver:
    """For states that all reach one another."""
    size = block.shape[0]
    if size <= DENSE_STATES:
        return partial(linalg.lu_solve, linalg.lu_factor(block.toarray(), check_finite=False), check_finite=False)
    # A corridor or a grid mixes too slowly to iterate on, but it is narrow, so its factors stay sparse.
    if _bandwidth(block) <= 3 * np.sqrt(size):
        return _factorised(block, "MMD_AT_PLUS_A")
    return _Iterative(block)


def _factorised(block: csr_array, ordering: str) -> Solver:
    # The diagonal dominates, so elimination is stable without pivoting.
    try:
        factors = sparse_linalg.splu(block.tocsc(), ordering, diag_pivot_thresh=0, options={"SymmetricMode": True})
    except RuntimeError as error:
        raise SolveError(f"The chain's equations could not be factorised: {error}.") from error
    solver: Solver = factors.solve
    return solver


def _bandwidth(block: csr_array) -> int:
    """How far apart linked states stand, once lined up to keep them close."""
    place = np.argsort(reverse_cuthill_mckee(block))
    entries = block.tocoo()
    return int(np.abs(place[entries.row] - place[entries.col]).max())


class _Iterative:
    """BiCGSTAB, for well-mixed chains; with an incomplete factorisation once it has proved too slow without."""

    def __init__(self, block: csr_array) -> None:
        self.block = block
        self.stalled = False

    def __call__(self, sides: Floats) -> Floats:
        return np.column_stack(in_threads(self._column, list(sides.T)))

    @cached_property
    def _preconditioner(self) -> sparse_linalg.LinearOperator:
        factors = sparse_linalg.spilu(self.block.tocsc(), drop_tol=1e-3, fill_factor=5, diag_pivot_thresh=0)
        return sparse_linalg.LinearOperator(self.block.shape, factors.solve, dtype=np.float64)

    def _column(self, side: Floats) -> Floats:
        scale = np.abs(side).max()
        if scale == 0:
            return np.zeros_like(side)
        # Values are refined afterwards, and error bars on a huge chain are not worth eleven digits.
        tolerance = 1e-11 if len(side) <= 200_000 else 1e-4
        attempt = partial(sparse_linalg.bicgstab, self.block, side / scale, rtol=tolerance, maxiter=_ITERATIONS)
        solution, status = attempt(M=self._preconditioner if self.stalled else None)
        if status:
            # A sparse right-hand side, such as one rewarded state, breaks it down; a dense start mends that.
            self.stalled |= status > 0
            solution, _ = attempt(np.cos(np.arange(len(side))), M=self._preconditioner if self.stalled else None)
        return np.asarray(solution * scale)
