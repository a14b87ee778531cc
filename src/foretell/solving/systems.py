"""The equations of a chain, solved in order of dependence and checked."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from foretell.errors import SolveError
from foretell.kernels.compiling import Floats, Offsets
from foretell.solving.blocks import CyclicSolver, Solver, ordered_solver
from foretell.solving.reachability import reaches

_SMALL_LOOP = 64
_HUGE_LOOP = 200_000
_TOLERANCE = 1e-10
_FINE, _ROUGH = 1e-11, 1e-5
"""Where an iteration stops. A correction needs few digits, and so do the error bars of a huge chain."""
_REFINEMENTS = 30


class System:
    """leakᵢ xᵢ + Σⱼ linksᵢⱼ (xᵢ − xⱼ) = bᵢ, where every state has a path to one that leaks.

    `links` counts the steps between states, and `leak` what ends or is discounted away. Written so, a self-loop drops
    out, and a state that stays put 10¹⁵ times for each time it leaves loses no digits.
    """

    def __init__(self, links: csr_array, leak: Floats) -> None:
        size = len(leak)
        source = np.repeat(np.arange(size), np.diff(links.indptr))
        counts = np.where(source == links.indices, 0.0, links.data)
        self._outflow = leak + np.bincount(source, counts, size)
        self._source, self._leak = source, leak / self._outflow
        self._moves = csr_array((counts / self._outflow[source], links.indices, links.indptr), shape=(size, size))
        count, component = connected_components(self._moves, connection="strong")
        self._order = np.argsort(component, kind="stable")
        # SciPy numbers components so that each leads only to lower ones. The check in `solve` does not rely on that.
        ordered = self._moves[self._order][:, self._order] if count > 1 else self._moves
        self._stages = list(_stages(ordered, component))
        self._huge = np.bincount(component).max(initial=0) > _HUGE_LOOP

    def solve(self, side: Floats) -> Floats:
        """x, refined until the residual asks for no correction. Raises SolveError if it never gets there."""
        # With b = leak the answer is all ones, which exposes equations too ill-conditioned for a residual to tell.
        sides = np.column_stack([side / self._outflow, self._leak])
        with np.errstate(all="ignore"):
            solution = self._sweep(sides.copy(), _FINE)
            for _ in range(_REFINEMENTS):
                residuals = sides - np.column_stack([self._left_side(x) for x in solution.T])
                correction = self._sweep(residuals.copy(), _ROUGH)
                solution += correction
                scale = np.abs(solution).max(axis=0, initial=0)
                if not np.isfinite(scale).all():
                    break
                small = np.abs([correction, residuals]).max(axis=1, initial=0) <= _TOLERANCE * scale
                if small.all() and np.abs(solution[:, 1] - 1).max(initial=0) <= 10 * _TOLERANCE:
                    return solution[:, 0].copy()
        raise SolveError(
            "The chain's equations could not be solved accurately: some states almost never lead to an ending, or "
            "the rewards overflow. Try --discount below 1, --method mc, or smaller weights and rewards."
        )

    def spread(self, sides: Floats) -> Floats:
        """x for each column of `sides`, unrefined: for error bars, once `solve` has vouched for the equations."""
        return self._sweep(sides / self._outflow[:, None], _ROUGH if self._huge else _FINE)

    def _left_side(self, x: Floats) -> Floats:
        gaps = x[self._source] - x[self._moves.indices]
        return self._leak * x + np.bincount(self._source, self._moves.data * gaps, len(x))

    def _sweep(self, sides: Floats, tolerance: float) -> Floats:
        """Overwrite each column of `sides` with its solution."""
        ordered = sides.take(self._order, axis=0)
        for start, stop, earlier, solver in self._stages:
            if start:
                ordered[start:stop] += earlier @ ordered[:start]
            ordered[start:stop] = solver(ordered[start:stop], tolerance)
        sides[self._order] = ordered
        return sides


def solve_chain(matrix: csr_array, side: Floats) -> Floats:
    """x = side + matrix @ x, where no row of `matrix` adds up to more than 1."""
    links = csr_array(matrix, dtype=np.float64, copy=True)
    links.eliminate_zeros()
    leak = 1 - links.sum(axis=1)
    leak[leak < 1e-14] = 0
    if not reaches(links, leak > 0).all():
        raise SolveError("Some states never reach an ending, so they have no value at discount 1.")
    return System(links, leak).solve(np.asarray(side, np.float64))


def _stages(moves: csr_array, component: Offsets) -> Iterator[tuple[int, int, csr_array, Solver]]:
    """Runs of sorted states to solve in turn: each large component alone, and all that lies between them together."""
    sizes = np.bincount(component)
    bounds = np.concatenate([[0], np.cumsum(sizes)])
    large = np.flatnonzero(sizes > _SMALL_LOOP)
    for first, last in pairwise(sorted({0, len(sizes), *large, *(large + 1)})):
        start, stop = bounds[first], bounds[last]
        block = moves if len(sizes) == 1 else moves[start:stop, start:stop]
        biggest = sizes[first:last].max()
        solver = CyclicSolver(block) if biggest > _SMALL_LOOP else ordered_solver(block, acyclic=biggest == 1)
        yield start, stop, moves[start:stop, :start] if start else csr_array((stop, 0)), solver
