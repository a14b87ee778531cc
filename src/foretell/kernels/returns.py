"""Backward recursions over time: out_t = a_t + b_t·out_{t+1}, with b_t = 0 where an episode ends.

With δ = r + γv' − v and v' = 0 after a termination:

    λ-return   a = r + (γ − b)v'    b = γλ
    GAE        a = δ                b = γλ                  given `values`
    V-trace    a = min(ρ̄, ρ)δ       b = γλ·min(c̄, ρ)        given `values` and `rho`

`constants` holds γ, γλ, ρ̄, c̄ and 0 in the precision of the data. Since 0·NaN is NaN, any number that is used and is
not finite shows in out_0, so callers need no pass of their own to find one.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from foretell.kernels.compiling import Flags, kernel_with

Reals = NDArray[Any]
_fused = kernel_with(fastmath={"contract"}, _nrt=False)


@_fused
def _terms(
    rewards: Reals, next_values: Reals, terminated: Flags, truncated: Flags, values: Reals | None, rho: Reals | None,
    constants: tuple[Any, ...], i: Any, last: bool,
) -> tuple[Any, Any]:  # fmt: skip
    """a and b at the flat index i."""
    discount, decay, rho_bar, c_bar, zero = constants
    following = next_values[i]
    following = zero if terminated[i] else following
    b = zero if terminated[i] | truncated[i] | last else decay
    if values is None:
        return rewards[i] + (discount - b) * following, b
    error = rewards[i] + discount * following - values[i]
    if rho is None:
        return error, b
    return min(rho_bar, rho[i]) * error, b * min(c_bar, rho[i])


@_fused
def scan(
    rewards: Reals, next_values: Reals, terminated: Flags, truncated: Flags, values: Reals | None, rho: Reals | None,
    constants: tuple[Any, ...], out: Reals, width: int,
) -> None:  # fmt: skip
    """Fill `out`. All arrays are flattened tables of `width` sequences."""
    last = len(out) - width
    for at in range(last, len(out)):
        out[at], _ = _terms(rewards, next_values, terminated, truncated, values, rho, constants, np.uint64(at), True)
    if width == 1:
        carried = out[last]  # in a register: through memory, each step would wait for the store before it
        for at in range(last - 1, -1, -1):
            i = np.uint64(at)
            a, b = _terms(rewards, next_values, terminated, truncated, values, rho, constants, i, False)
            out[i] = carried = a + b * carried
        return
    for row in range(last - width, -1, -width):
        for column in range(width):
            i = np.uint64(row + column)
            a, b = _terms(rewards, next_values, terminated, truncated, values, rho, constants, i, False)
            out[i] = a + b * out[i + np.uint64(width)]
