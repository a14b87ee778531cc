"""The return functions against rlax and rlox, on simulated rollouts in which one step in a hundred ends an episode."""

from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np
import rlax
import rlox
from race import Race

import foretell as ft

DISCOUNT, LAMBDA = 0.99, 0.95


def races() -> Iterator[Race]:
    yield batch(1024, 1024)
    yield sequence(1_000_000)
    yield advantages(1_000_000, np.float32)
    yield advantages(1_000_000, np.float64)


def rollout(shape: tuple[int, ...], dtype: type):
    """Rewards, values with one more row, terminations and truncations."""
    random = np.random.default_rng(0)
    rewards, values = random.standard_normal(shape, dtype), random.standard_normal((shape[0] + 1, *shape[1:]), dtype)
    return rewards, values, random.random(shape) < 0.01, np.zeros(shape, np.bool_)


def rlax_returns(rewards, next_values, terminated, batched: bool):
    """rlax, compiled and with its input already on the device."""
    function = lambda r, discounts, v: rlax.lambda_returns(r, discounts, v, LAMBDA)  # noqa: E731
    compiled = jax.jit(jax.vmap(function, in_axes=1, out_axes=1) if batched else function)
    placed = [jnp.asarray(array, np.float32) for array in (rewards, DISCOUNT * ~terminated, next_values)]
    return lambda: np.asarray(compiled(*placed))


def batch(steps: int, width: int) -> Race:
    rewards, values, terminated, truncated = rollout((steps, width), np.float32)
    return Race(
        f"λ-returns, {steps} × {width} float32",
        2,
        lambda: ft.returns.lambda_returns(rewards, values[1:], terminated, truncated, DISCOUNT, LAMBDA),
        {"rlax": rlax_returns(rewards, values[1:], terminated, batched=True)},
        1e-4,
    )


def sequence(steps: int) -> Race:
    rewards, values, terminated, truncated = rollout((steps,), np.float32)
    return Race(
        f"λ-returns, one sequence of {steps:,} float32",
        2,
        lambda: ft.returns.lambda_returns(rewards, values[1:], terminated, truncated, DISCOUNT, LAMBDA),
        {"rlax": rlax_returns(rewards, values[1:], terminated, batched=False), "rlox": rlox_call(steps, np.float32, 1)},
        1e-4,
    )


def rlox_call(steps: int, dtype: type, which: int):
    """rlox's advantages (0) or λ-returns (1). One call makes both."""
    rewards, values, terminated, _ = rollout((steps,), dtype)
    arrays = rewards, values[:-1], terminated.astype(dtype)
    if dtype is np.float32:
        return lambda: rlox.compute_gae_batched_f32(*arrays, values[-1:], steps, DISCOUNT, LAMBDA)[which]
    return lambda: rlox.compute_gae(*arrays, values[-1], DISCOUNT, LAMBDA)[which]


def advantages(steps: int, dtype: type) -> Race:
    rewards, values, terminated, truncated = rollout((steps,), dtype)
    return Race(
        f"GAE, one sequence of {steps:,} {dtype.__name__}",
        2,
        lambda: ft.returns.gae(rewards, values[:-1], values[1:], terminated, truncated, DISCOUNT, LAMBDA),
        {"rlox": rlox_call(steps, dtype, 0)},
        1e-4,
    )
