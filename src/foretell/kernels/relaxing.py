"""The loops of an iterative solve of x = b + P x. Each takes several columns of b in one pass over the links."""

import numpy as np
from numpy.typing import NDArray

from foretell.kernels.compiling import Floats, Offsets, inlined, kernel_with

Links = tuple[NDArray[np.uint64], NDArray[np.uint32], Floats]
"""The row starts, columns and entries of a CSR matrix."""

_vectorised = kernel_with(fastmath={"reassoc", "contract"}, _nrt=False)


@_vectorised
def split(moves: Links, order: Offsets, place: Offsets, lower: Links, upper: Links) -> int:
    """Fill the triangles L and U of P, with its states in a new order. Returns how far apart linked states stand."""
    starts, targets, chances = moves
    below = above = bandwidth = 0
    for state in range(len(order)):
        for link in range(starts[order[state]], starts[order[state] + 1]):
            target = place[targets[link]]
            # Written to both and kept in one, since a branch here could not be predicted.
            lower[1][below], lower[2][below] = target, chances[link]
            upper[1][above], upper[2][above] = target, chances[link]
            below += target < state
            above += target > state
            bandwidth = max(bandwidth, abs(target - state))
        lower[0][state + 1], upper[0][state + 1] = below, above
    return bandwidth


@inlined
def _add_row(triangle: Links, state: np.uint32, x: Floats) -> None:
    starts, targets, chances = triangle
    for link in range(starts[state], starts[state + 1]):
        target, chance = targets[link], chances[link]
        for column in range(x.shape[1]):
            x[state, column] += chance * x[target, column]


@_vectorised
def substitute(triangle: Links, x: Floats, is_lower: bool) -> None:
    """x ← (I − T)⁻¹ x."""
    for k in range(len(x)):
        _add_row(triangle, np.uint32(k if is_lower else len(x) - 1 - k), x)


@_vectorised
def both_ways(lower: Links, upper: Links, x: Floats, scratch: Floats, image: Floats) -> None:
    """image ← (I − L)⁻¹ (I − L − U) (I − U)⁻¹ x, as t + (I − L)⁻¹ (x − t) with t = (I − U)⁻¹ x (Eisenstat 1981)."""
    for k in range(len(x)):
        state = np.uint32(len(x) - 1 - k)
        for column in range(x.shape[1]):
            image[state, column] = x[state, column]
        _add_row(upper, state, image)
    for k in range(len(x)):
        state = np.uint32(k)
        for column in range(x.shape[1]):
            scratch[state, column] = x[state, column] - image[state, column]
        _add_row(lower, state, scratch)
        for column in range(x.shape[1]):
            image[state, column] += scratch[state, column]


@_vectorised
def dot(a: Floats, b: Floats) -> float:
    """Σ a b. Unlike the BLAS, it leaves no threads spinning."""
    total = 0.0
    for k in range(a.size):
        total += a.flat[k] * b.flat[k]
    return total


@_vectorised
def add_scaled(a: Floats, factor: float, b: Floats) -> float:
    """a += factor · b. Returns Σ a²."""
    squares = 0.0
    for k in range(a.size):
        a.flat[k] = total = a.flat[k] + factor * b.flat[k]
        squares += total * total
    return squares


@_vectorised
def turn(direction: Floats, residual: Floats, beta: float, omega: float, image: Floats) -> None:
    """BiCGSTAB's next direction: p ← r + β (p − ω A p)."""
    for k in range(direction.size):
        direction.flat[k] = residual.flat[k] + beta * (direction.flat[k] - omega * image.flat[k])
