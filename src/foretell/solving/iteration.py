"""x = b + P x by BiCGSTAB (van der Vorst 1992), for chains too wide to factorise.

Several columns of b are iterated as one long vector. They then share each pass over the links, and converge about as
fast as one would alone.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import breadth_first_order
from scipy.sparse.linalg import spilu

from foretell.errors import SolveError
from foretell.kernels import relaxing
from foretell.kernels.compiling import Floats
from foretell.kernels.relaxing import Links, add_scaled, dot, turn
from foretell.kernels.threads import in_threads

_COLUMNS_AT_ONCE = 16
_WORTH_THREADS = 200_000
"""In links times columns."""
_STALLED = "The chain mixes too slowly for its equations to be solved. Try --discount below 1, or --method mc."


class Iteration(ABC):
    """Solves (F⁻¹ (I − P) G⁻¹) G x = F⁻¹b, where a subclass chooses factors with F G near to I − P."""

    def __init__(self, moves: csr_array) -> None:
        self.moves = moves

    def solve(self, sides: Floats, tolerance: float, steps: int) -> Floats:
        """x, with each column's residual within `tolerance` of its b. Raises SolveError if `steps` are too few."""
        # The cut does not depend on the number of cores, so neither do the results.
        threaded = self.moves.nnz * sides.shape[1] >= _WORTH_THREADS
        count = max(-(-sides.shape[1] // _COLUMNS_AT_ONCE), 1 + threaded)
        parts = [part for part in np.array_split(sides, count, axis=1) if part.size]
        return np.hstack(in_threads(lambda part: self._part(part, tolerance, steps), parts, None if threaded else 1))

    @abstractmethod
    def _before(self, sides: Floats) -> Floats:
        """F⁻¹ sides."""

    @abstractmethod
    def _apply(self, x: Floats, scratch: Floats, image: Floats) -> None:
        """image ← F⁻¹ (I − P) G⁻¹ x."""

    def _after(self, x: Floats) -> Floats:
        """G⁻¹ x."""
        return x

    def _part(self, sides: Floats, tolerance: float, steps: int) -> Floats:
        scale = np.einsum("ij->j", np.abs(sides)) / len(sides)
        if not 0 < scale.max() < np.inf:
            return np.full_like(sides, np.nan if scale.any() else 0)
        sides = sides / np.where(scale > 0, scale, 1)
        enough = tolerance**2 * np.einsum("ij,ij->j", sides, sides)[scale > 0].min()
        sides = self._before(sides)
        try:
            return np.asarray(self._after(self._bicgstab(sides, enough, steps)) * scale)
        except ZeroDivisionError:
            raise SolveError(_STALLED) from None

    def _bicgstab(self, residual: Floats, enough: float, steps: int) -> Floats:
        # The usual shadow, the first residual, breaks down when that is sparse, as with one rewarded state.
        shadow = np.random.default_rng(0).random(residual.shape)
        x, direction = np.zeros_like(residual), residual.copy()
        scratch, image, second_image = np.empty((3, *x.shape))
        rho = dot(shadow, residual)
        for _ in range(steps):
            self._apply(direction, scratch, image)
            alpha = rho / dot(shadow, image)
            add_scaled(x, alpha, direction)
            if add_scaled(residual, -alpha, image) <= enough:
                return x
            self._apply(residual, scratch, second_image)
            omega = dot(second_image, residual) / dot(second_image, second_image)
            add_scaled(x, omega, residual)
            if add_scaled(residual, -omega, second_image) <= enough:
                return x
            rho, previous = dot(shadow, residual), rho
            turn(direction, residual, rho / previous * alpha / omega, omega, image)
        raise SolveError(_STALLED)


class GaussSeidel(Iteration):
    """F and G are the two triangles of I − P, which cost no more to apply than P does.

    The states are put in breadth-first order, so one sweep carries values a long way against the flow of the episodes.
    """

    def __init__(self, moves: csr_array) -> None:
        super().__init__(moves)
        self._order = breadth_first_order(moves, 0, return_predecessors=False).astype(np.int64)
        self._place = np.empty_like(self._order)
        self._place[self._order] = np.arange(len(self._order))
        self._lower, self._upper = _room_for(moves), _room_for(moves)
        links = moves.indptr.astype(np.uint64), moves.indices.astype(np.uint32), moves.data
        self.bandwidth = relaxing.split(links, self._order, self._place, self._lower, self._upper)

    def _before(self, sides: Floats) -> Floats:
        ordered: Floats = sides.take(self._order, axis=0)
        relaxing.substitute(self._lower, ordered, True)
        return ordered

    def _apply(self, x: Floats, scratch: Floats, image: Floats) -> None:
        relaxing.both_ways(self._lower, self._upper, x, scratch, image)

    def _after(self, x: Floats) -> Floats:
        relaxing.substitute(self._upper, x, False)
        return np.asarray(x.take(self._place, axis=0))


def _room_for(moves: csr_array) -> Links:
    return np.zeros(len(moves.indptr), np.uint64), np.empty(moves.nnz, np.uint32), np.empty(moves.nnz)


class IncompleteFactors(Iteration):
    """F is an incomplete LU factorisation. It is slow to make, but sees to the end of a chain's long thin parts."""

    def __init__(self, moves: csr_array) -> None:
        super().__init__(moves)
        matrix = eye_array(moves.shape[0]) - moves
        self._factors = spilu(matrix.tocsc(), drop_tol=1e-3, fill_factor=5, diag_pivot_thresh=0)

    def _before(self, sides: Floats) -> Floats:
        return np.ascontiguousarray(self._factors.solve(sides))

    def _apply(self, x: Floats, scratch: Floats, image: Floats) -> None:
        image[:] = self._factors.solve(x - self.moves @ x)
