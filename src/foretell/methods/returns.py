"""Targets for learning values: discounted, n-step and λ-returns, GAE and V-trace.

Time is on axis 0, and any further axes hold separate sequences. Entry t describes one transition: its reward, the value
of the state that it left (`values`) and of the state that it reached (`next_values`), and whether it ended an episode.
After a termination nothing follows, and `next_values` is not read. A truncation, like the last entry, continues with
`next_values`. The result is float32 where the floating-point inputs all are, and float64 otherwise.
"""

from __future__ import annotations

from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from foretell.arguments import check_fraction
from foretell.episodes.arrays import flags
from foretell.errors import InputError
from foretell.kernels.compiling import Flags
from foretell.kernels.returns import BLOCK, Reals, scan

__all__ = ["discounted_returns", "gae", "lambda_returns", "n_step_returns", "vtrace"]


def discounted_returns(
    rewards: Any, next_values: Any = None, terminated: Any = None, truncated: Any = None, *, discount: float = 0.99
) -> Reals:
    """G_t = r_t + γG_{t+1}. `next_values` is read only where an episode is cut off, and is 0 if not given."""
    if next_values is None:
        next_values = np.zeros(_array("rewards", rewards).shape, np.bool_)  # no float, so it sets no precision
    steps = _checked(rewards, next_values, terminated, truncated)
    cut = steps.truncated.copy()
    cut[-1:] = True
    return _scan(steps._replace(next_values=np.where(cut, steps.next_values, 0)), discount, 1.0)


def n_step_returns(
    rewards: Any, next_values: Any, terminated: Any = None, truncated: Any = None, *, n: int, discount: float = 0.99
) -> Reals:
    """G_t = r_t + γr_{t+1} + … + γⁿ⁻¹r_{t+n−1} + γⁿv_{t+n}, or fewer steps where the episode ends sooner."""
    if not isinstance(n, Integral) or n < 1:
        raise InputError(f"n must be a whole number, at least 1, not {n!r}.")
    steps = _checked(rewards, next_values, terminated, truncated)
    returns = _scan(steps, discount, 0.0)
    ended = steps.terminated | steps.truncated
    ended[-1:] = True
    # `earned` and `weight` put `span` steps in front of a return. Doubling them takes log n passes, not n.
    earned = np.where(ended, returns, steps.rewards)
    weight = np.where(ended, 0, discount).astype(returns.dtype)
    missing, span = min(int(n), len(returns)) - 1, 1
    while missing > 0:
        if missing & 1:
            returns = earned + weight * np.roll(returns, -span, axis=0)
        if missing > 1:
            earned = earned + weight * np.roll(earned, -span, axis=0)
            weight = weight * np.roll(weight, -span, axis=0)
        missing, span = missing >> 1, 2 * span
    return returns


def lambda_returns(
    rewards: Any,
    next_values: Any,
    terminated: Any = None,
    truncated: Any = None,
    discount: float = 0.99,
    lambda_: float = 0.95,
) -> Reals:
    """G_t = r_t + γ[(1 − λ)v_{t+1} + λG_{t+1}]."""
    return _scan(_checked(rewards, next_values, terminated, truncated), discount, lambda_)


def gae(
    rewards: Any,
    values: Any,
    next_values: Any,
    terminated: Any = None,
    truncated: Any = None,
    discount: float = 0.99,
    lambda_: float = 0.95,
) -> Reals:
    """Advantage estimates (Schulman et al. 2016): A_t = δ_t + γλA_{t+1}, with δ_t = r_t + γv_{t+1} − v_t."""
    return _scan(_checked(rewards, next_values, terminated, truncated, values=values), discount, lambda_)


def vtrace(
    rewards: Any,
    values: Any,
    next_values: Any,
    terminated: Any = None,
    truncated: Any = None,
    *,
    rho: Any,
    discount: float = 0.99,
    lambda_: float = 1.0,
    rho_bar: float = 1.0,
    c_bar: float = 1.0,
) -> Reals:
    """V-trace targets (Espeholt et al. 2018): v_t + D_t, with D_t = min(ρ̄, ρ_t)δ_t + γλ·min(c̄, ρ_t)D_{t+1}.

    `rho` holds the importance ratios themselves, not their logarithms.
    """
    for name, bar in {"rho_bar": rho_bar, "c_bar": c_bar}.items():
        if not (isinstance(bar, Real) and bar >= 0):
            raise InputError(f"{name} must be a number, at least 0, not {bar!r}.")
    steps = _checked(rewards, next_values, terminated, truncated, values=values, rho=rho)
    assert steps.rho is not None and steps.values is not None
    if not steps.rho.min(initial=0) >= 0:
        _refuse("rho", steps.rho, ~(steps.rho >= 0), "but an importance ratio is a number, at least 0")
    targets = _scan(steps, discount, lambda_, rho_bar, c_bar)
    targets += steps.values
    return targets


class _Rollout(NamedTuple):
    """Contiguous arrays of one shape and one precision."""

    rewards: Reals
    next_values: Reals
    terminated: Flags
    truncated: Flags
    values: Reals | None = None
    rho: Reals | None = None


def _checked(rewards: Any, next_values: Any, terminated: Any, truncated: Any, **more: Any) -> _Rollout:
    given = {"rewards": _array("rewards", rewards)}
    shape = given["rewards"].shape
    if not shape:
        raise InputError("rewards must be an array with time on axis 0, not a single number.")
    given |= {name: _array(name, array, shape) for name, array in {"next_values": next_values, **more}.items()}
    precisions = {array.itemsize for array in given.values() if array.dtype.kind == "f"}
    dtype = np.float32 if max(precisions, default=8) <= 4 else np.float64
    reals = {name: np.ascontiguousarray(array, dtype) for name, array in given.items()}
    return _Rollout(
        terminated=_endings("terminated", terminated, shape), truncated=_endings("truncated", truncated, shape), **reals
    )


def _array(name: str, given: Any, shape: tuple[int, ...] | None = None) -> Reals:
    try:
        array = np.asarray(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be an array of numbers, not of {array.dtype.name}.")
    if shape is not None and array.shape != shape:
        raise InputError(f"{name} has the shape {array.shape}, but rewards has {shape}. Give one entry per transition.")
    return array


def _endings(name: str, given: Any, shape: tuple[int, ...]) -> Flags:
    if given is None:
        return np.zeros(shape, np.bool_)
    array = _array(name, given, shape)
    return (
        np.ascontiguousarray(array)
        if array.dtype == np.bool_
        else flags(name, array.ravel(), array.size).reshape(shape)
    )


def _scan(steps: _Rollout, discount: float, lambda_: float, rho_bar: float = 1.0, c_bar: float = 1.0) -> Reals:
    """Run the recursion that the arrays in `steps` call for."""
    discount, lambda_ = check_fraction("discount", discount), check_fraction("lambda_", lambda_)
    out = np.empty(steps.rewards.shape, steps.rewards.dtype)
    if not out.size:
        return out
    flat = _Rollout._make([None if array is None else array.ravel() for array in steps])
    width = out.size // len(out)
    spare = np.empty(width if width > 1 else min(BLOCK, out.size), out.dtype)
    if not scan(*flat, out.ravel(), width, spare, discount, lambda_, float(rho_bar), float(c_bar)):
        _explain(steps)
    return out


def _explain(steps: _Rollout) -> None:
    """Name the number that spoilt a result."""
    used = {
        "rewards": steps.rewards,
        "values": steps.values,
        "next_values": np.where(steps.terminated, 0, steps.next_values),
    }
    for name, array in used.items():
        if array is not None and not (finite := np.isfinite(array)).all():
            _refuse(name, array, ~finite, "which is not a finite number")
    raise InputError(f"The returns are too large for {steps.rewards.dtype.name}. Scale the rewards down.")


def _refuse(name: str, array: Reals, wrong: Flags, reason: str) -> None:
    at = np.unravel_index(wrong.argmax(), wrong.shape)
    raise InputError(f"{name}[{', '.join(map(str, at))}] is {array[at]}, {reason}.")
