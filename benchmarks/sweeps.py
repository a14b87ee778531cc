"""The α–λ sweep of TD(λ) on the 19-state walk, against a NumPy loop and JAX.

foretell's time includes simulating the walks. The peers are handed the same walks ready made.
"""

from collections.abc import Iterator
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
from race import Race

import foretell as ft
from foretell.evaluation.sweep import blocks

ALPHAS, LAMBDAS = np.linspace(0.01, 0.2, 20), [0, 0.4, 0.8, 0.9, 0.95, 0.975, 0.99, 1]
EPISODES, RUNS, STATES = 10, 100, 19
GRID = list(product(ALPHAS, LAMBDAS))


def races() -> Iterator[Race]:
    task = ft.tasks.random_walk(STATES, outcomes=(-1, 1))
    ((_, seed),) = blocks(task, EPISODES, RUNS, seed=0)
    log = task.sample(RUNS * EPISODES, seed)

    def ours():
        return ft.sweep(task, "td", alpha=ALPHAS, lambda_=LAMBDAS, episodes=EPISODES, runs=RUNS)["rmse"].to_numpy()

    name = f"19-state sweep, {len(GRID)} settings × {RUNS} runs"
    some = [2, 84]
    loop = {"NumPy loop": lambda: [numpy_error(log, task.values, *GRID[k]) for k in some]}
    yield Race(name, 500, lambda: ours()[some], loop, 1e-9, peer_share=len(some) / len(GRID))
    # Errors that blow up do so differently in float32.
    peers = {f"JAX vmap, {form}": jax_sweep(log, task.values, form) for form in ("indexed", "one-hot")}
    capped = {label: lambda call=call: np.fmin(call(), 0.55) for label, call in peers.items()}
    yield Race(name, 2, lambda: np.fmin(ours(), 0.55), capped, 1e-3)


def numpy_error(log: ft.Episodes, truth: np.ndarray, alpha: float, lambda_: float) -> float:
    states, rewards, total = log.states.tolist(), log.rewards.tolist(), 0.0
    for episode, (start, stop) in enumerate(zip(log.offsets, log.offsets[1:], strict=False)):
        if episode % EPISODES == 0:
            values = np.zeros(STATES)
        traces = np.zeros(STATES)
        for row in range(start, stop):
            error = rewards[row] + (values[states[row + 1]] if row + 1 < stop else 0.0) - values[states[row]]
            traces *= lambda_
            traces[states[row]] += 1
            values += alpha * error * traces
        total += np.sqrt(np.mean((values - truth) ** 2))
    return total / len(log)


def jax_sweep(log: ft.Episodes, truth: np.ndarray, form: str):
    """Each run is one scan, padded to the longest, and mapped over the runs and the settings in float32."""
    ended = np.zeros(len(log.states), np.float32)
    ended[log.offsets[1:] - 1] = 1
    bounds = log.offsets[::EPISODES]
    rows = bounds[:-1, None] + np.arange(np.diff(bounds).max())
    real, rows = (rows < bounds[1:, None]).astype(np.float32), np.minimum(rows, len(ended) - 1)
    columns = log.states[rows], log.rewards[rows].astype(np.float32), np.roll(log.states, -1)[rows], ended[rows] * real
    steps, truth = tuple(map(jnp.asarray, (*columns, real))), jnp.asarray(truth, "float32")

    def run(alpha, lambda_, steps):
        def update(carry, step):
            (values, traces, total), (state, reward, following, ends, counts) = carry, step
            here = jax.nn.one_hot(state, STATES, dtype="float32")
            if form == "indexed":
                error = reward + (1 - ends) * values[following] - values[state]
            else:
                error = reward + values @ ((1 - ends) * jax.nn.one_hot(following, STATES, dtype="float32") - here)
            traces = lambda_ * traces + here
            values = values + counts * alpha * error * traces
            return (values, traces * (1 - ends), total + ends * jnp.sqrt(jnp.mean((values - truth) ** 2))), None

        zeros = jnp.zeros(STATES, "float32")
        return jax.lax.scan(update, (zeros, zeros, jnp.float32(0)), steps)[0][2] / EPISODES

    alphas, lambdas = jnp.asarray(GRID, "float32").T
    mapped = jax.jit(lambda steps: jax.vmap(jax.vmap(run, (0, 0, None)), (None, None, 0))(alphas, lambdas, steps))
    return lambda: np.asarray(mapped(steps).mean(axis=0))
