"""Linear TD(λ) against JAX, swifttd and NumPy, on simulated features."""

from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np
import swifttd
from race import Race
from scipy import sparse

import foretell as ft

DISCOUNT, LAMBDA, LENGTH = 0.99, 0.9, 100


def races() -> Iterator[Race]:
    for dtype in (np.float32, np.float64):
        yield dense(100, 500_000, dtype)
        yield dense(1_000, 50_000, dtype)
    yield few_active(32, 100_000, 200_000)
    yield single_steps(100, 100_000)


def learn(features, rewards, alpha):
    learner = ft.linear_learner("td", features.shape[1], alpha=alpha, lambda_=LAMBDA, discount=DISCOUNT)
    return learner.learn(features, rewards, np.full(len(rewards) // LENGTH, LENGTH)).weights


@jax.jit
def jax_td(features, rewards, discounts, alpha):
    def step(carried, transition):
        weights, trace = carried
        t, reward, discount = transition
        x, next_x = features[t], features[t + 1]
        trace = trace + x
        weights = weights + alpha * (reward + jnp.sum(weights * (discount * next_x - x))) * trace
        return (weights, discount * LAMBDA * trace), None

    start = jnp.zeros(features.shape[1], features.dtype)
    return jax.lax.scan(step, (start, start), (jnp.arange(len(rewards)), rewards, discounts))[0][0]


def dense(width: int, rows: int, dtype: type) -> Race:
    """JAX is timed compiled, with its input already on the device, and computes in the precision of that input."""
    random = np.random.default_rng(0)
    features, rewards, alpha = random.standard_normal((rows, width), dtype), random.standard_normal(rows), 0.01 / width
    discounts = np.where(np.arange(1, rows + 1) % LENGTH, DISCOUNT, 0)
    with jax.enable_x64(dtype is np.float64):
        placed = [jnp.asarray(array, dtype) for array in (features, rewards, discounts)]

    def peer():
        with jax.enable_x64(dtype is np.float64):
            return np.asarray(jax_td(*placed, alpha))

    name = f"linear TD(λ), {rows:,} rows of {width:,} {dtype.__name__} features"
    return Race(name, 2, lambda: learn(features, rewards, alpha), {"JAX scan": peer}, 1e-4)


def few_active(active: int, width: int, rows: int) -> Race:
    """swifttd runs another algorithm, with its step sizes held still, and on a fortieth of the rows."""
    random = np.random.default_rng(0)
    columns = random.integers(width // active, size=(rows, active)) + np.arange(active) * (width // active)
    starts = np.arange(rows + 1) * active
    features = sparse.csr_array(
        (np.ones(columns.size), columns.ravel().astype(np.int32), starts.astype(np.int32)), (rows, width)
    )
    rewards, alpha = random.standard_normal(rows), 0.01 / active
    listed = list(zip(columns[: rows // 40].tolist(), rewards.tolist(), strict=False))

    def peer():
        step = swifttd.SwiftTDBinaryFeatures(width, LAMBDA, alpha, DISCOUNT, 1e-5, 1.0, 1.0, 0.0, 1e-10).step
        return [step(row, reward) for row, reward in listed]

    def ours():
        # One unbroken episode, as swifttd knows no other kind.
        learner = ft.linear_learner("td", width, alpha=alpha, lambda_=LAMBDA, discount=DISCOUNT)
        return learner.learn(features, rewards, [rows]).weights

    name = f"linear TD(λ), {rows:,} rows with {active} of {width:,} features active"
    return Race(name, 50, ours, {"swifttd": peer}, None, peer_share=1 / 40)


def single_steps(width: int, count: int) -> Race:
    random = np.random.default_rng(0)
    rows, rewards, alpha = list(random.standard_normal((count + 1, width))), random.standard_normal(count), 0.01 / width
    transitions = list(zip(rows, rewards.tolist(), rows[1:], strict=False))

    def ours():
        learner = ft.linear_learner("td", width, alpha=alpha, lambda_=LAMBDA, discount=DISCOUNT)
        for x, reward, next_x in transitions:
            learner.step(x, reward, next_x)
        return learner.weights

    def peer():
        weights, trace = np.zeros(width), np.zeros(width)
        for x, reward, next_x in transitions:
            error = reward + DISCOUNT * weights.dot(next_x) - weights.dot(x)
            trace *= DISCOUNT * LAMBDA
            trace += x
            weights += alpha * error * trace
        return weights

    return Race(f"linear `step` from Python, {count:,} steps of {width} features", 3, ours, {"NumPy": peer}, 1e-9)
