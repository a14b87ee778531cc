"""Backward recursions over time: out_t = a_t + b_t·out_{t+1}, with b_t = 0 where an episode ends.

With δ = r + γv' − v and v' = 0 after a termination:

    λ-return   a = r + (γ − b)v'    b = γλ
    GAE        a = δ                b = γλ                  given `values`
    V-trace    a = min(ρ̄, ρ)δ       b = γλ·min(c̄, ρ)        given `values` and `rho`

`constants` holds γ, γλ, ρ̄, c̄ and 0 in the precision of the data. Since 0·NaN is NaN, any number that is used and is
not finite shows in out_0, so it takes no pass of its own to find one.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foretell.kernels.compiling import Flags, kernel_with

Reals = NDArray[Any]
_fused = kernel_with(fastmath={"contract"}, _nrt=False)

BLOCK = 65_536
"""How many entries of a single sequence are prepared at a time."""


@_fused
def _terms(
    rewards: Reals, next_values: Reals, terminated: Flags, truncated: Flags, values: Reals | None, rho: Reals | None,
    constants: tuple[Any, ...], start: int, last: bool, out: Reals, spare: Reals, later: Reals | None,
) -> None:  # fmt: skip
    """From entry `start` on, fill `out` with a + b·later; or, without `later`, `out` with a and `spare` with b.

    No entry waits for another, so the loop is vectorised. It runs backwards, as its callers do, for the prefetcher.
    """
    discount, decay, rho_bar, c_bar, zero = constants
    ends, cuts = terminated.view(np.uint8), truncated.view(np.uint8)
    for back in range(len(out)):
        k = np.uint64(len(out) - 1 - back)
        i = np.uint64(start) + k
        following = next_values[i]
        following = zero if ends[i] else following
        b = zero if ends[i] | cuts[i] | last else decay
        a = rewards[i] + ((discount - b) * following if values is None else discount * following - values[i])
        if rho is not None:
            a, b = min(rho_bar, rho[i]) * a, min(c_bar, rho[i]) * b
        if later is None:
            out[k], spare[k] = a, b
        else:
            out[k] = a + b * later[k]


@_fused
def _chain(a: Reals, b: Reals, carried: Any) -> None:
    """a_k += b_k·a_{k+1}, backwards from `carried`. Taken in fours, only every fourth sum waits in line."""
    for block in range(len(a) - 4, -1, -4):
        earned, weight = a[np.uint64(block + 3)], b[np.uint64(block + 3)]
        a[np.uint64(block + 3)] = result = earned + weight * carried
        for back in range(3):
            k = np.uint64(block + 2 - back)
            earned, weight = a[k] + b[k] * earned, b[k] * weight
            a[k] = result = earned + weight * carried
        carried = result
    for first in range(len(a) % 4 - 1, -1, -1):
        a[first] = carried = a[first] + b[first] * carried


@_fused
def scan(
    rewards: Reals, next_values: Reals, terminated: Flags, truncated: Flags, values: Reals | None, rho: Reals | None,
    out: Reals, width: int, spare: Reals, discount: float, lambda_: float, rho_bar: float, c_bar: float,
) -> bool:  # fmt: skip
    """Fill `out`, and say whether it is finite.

    The arrays are flattened tables of `width` sequences, and `spare` has room for a row or a block.
    """
    real = out.dtype.type
    constants = real(discount), real(discount * lambda_), real(rho_bar), real(c_bar), real(0)
    stop = len(out) - width
    _terms(rewards, next_values, terminated, truncated, values, rho, constants, stop, True, out[stop:], spare, None)
    while stop > 0:
        start = max(0, stop - len(spare)) if width == 1 else stop - width
        part, later = out[start:stop], out[stop:]
        if width == 1:
            _terms(rewards, next_values, terminated, truncated, values, rho, constants, start, False, part, spare, None)
            _chain(part, spare, later[0])
        else:
            _terms(
                rewards, next_values, terminated, truncated, values, rho, constants, start, False, part, spare, later
            )
        stop = start
    wrong = 0
    for k in range(width):
        wrong += not math.isfinite(out[k])
    return wrong == 0
