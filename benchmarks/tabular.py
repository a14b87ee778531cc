"""The tabular learners against JAX, swifttd and a dict loop, on simulated episodes of 20 steps."""

from collections.abc import Iterator
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import swifttd
from race import Race

import foretell as ft

ALPHA, LAMBDA, LENGTH = 0.01, 0.9, 20
SHARES = {"td-1n": 0.333, "td-nn": 0.333, "tdc": 0.333, "tdc-plus": 0.1}


def races() -> Iterator[Race]:
    yield against_jax(20, 5_000_000, target=2)
    yield against_jax(1_000, 2_000_000, target=20)
    yield against_swifttd(100_000, 5_000_000)
    for successors in (4, 50):
        yield from against_td(layered_log(successors, 5_000_000), f"{successors} successors", list(SHARES))
    yield from against_td(uniform_log(1_000, 5_000_000), "1,000 successors", ["tdc", "tdc-plus"])
    yield single_steps(1_000, 200_000, asking=False)
    yield single_steps(1_000, 200_000, asking=True)


def uniform_log(states: int, rows: int) -> ft.Episodes:
    """Any state may follow any other."""
    random = np.random.default_rng(0)
    return ft.Episodes.from_arrays(random.integers(states, size=rows), random.random(rows), [LENGTH] * (rows // LENGTH))


def layered_log(successors: int, rows: int) -> ft.Episodes:
    """1,000 states in 20 layers, each with so many successors in the next."""
    random = np.random.default_rng(0)
    moves = random.integers(successors, size=(rows // LENGTH, LENGTH))
    moves[:, 0] = random.integers(50, size=len(moves))
    states = moves.cumsum(axis=1) % 50 + 50 * np.arange(LENGTH)
    return ft.Episodes.from_arrays(states.ravel(), random.random(rows), [LENGTH] * len(moves))


def learnt(log: ft.Episodes, method: str = "td") -> np.ndarray:
    options = {"alpha": ALPHA, "lambda_": LAMBDA} if method == "td" else {}
    return ft.learner(method, **options).learn(log).estimate().values.value


def against_jax(states: int, rows: int, target: float) -> Race:
    """JAX works in float32, on arrays that are already its own."""
    log = uniform_log(states, rows)
    going = np.arange(rows) % LENGTH != LENGTH - 1
    columns = log.states, log.rewards.astype(np.float32), np.roll(log.states, -1), going.astype(np.float32)
    transitions = tuple(map(jnp.asarray, columns))

    def update(carry, transition):
        (values, traces), (state, reward, following, goes_on) = carry, transition
        traces = traces.at[state].add(1.0, mode="promise_in_bounds")
        error = reward + goes_on * values[following] - values[state]
        return (values + ALPHA * error * traces, traces * (LAMBDA * goes_on)), None

    def peer(unroll):
        scan = jax.jit(lambda xs: jax.lax.scan(update, (jnp.zeros(states, "float32"),) * 2, xs, unroll=unroll)[0][0])
        return lambda: np.asarray(scan(transitions))

    peers = {"JAX scan": peer(1)} | ({"JAX scan, unrolled": peer(2)} if states < 100 else {})
    return Race(f"tabular TD(0.9), {rows:,} rows, {states:,} states", target, lambda: learnt(log), peers, 1e-3)


def against_swifttd(states: int, rows: int) -> Race:
    """swifttd runs another algorithm, with its step sizes held still, and on a fiftieth of the rows."""
    log = uniform_log(states, rows)
    # It takes the state reached, or none at an ending, with the reward on the way there.
    calls, reward = [], 0.0
    for row, (state, earned) in enumerate(zip(log.states[: rows // 50].tolist(), log.rewards, strict=False)):
        calls.append(([state], reward))
        reward = float(earned)
        if row % LENGTH == LENGTH - 1:
            calls.append(([], reward))
            reward = 0.0

    def peer():
        step = swifttd.SwiftTDBinaryFeatures(states, LAMBDA, ALPHA, 1.0, 1e-5, 1.0, 1.0, 0.0, 1e-10).step
        return [step(active, reward) for active, reward in calls]

    name = f"tabular TD(0.9), {rows:,} rows, {states:,} states"
    return Race(name, 50, lambda: learnt(log), {"swifttd": peer}, None, peer_share=1 / 50)


def against_td(log: ft.Episodes, shape: str, methods: list[str]) -> Iterator[Race]:
    for method in methods:
        name = f"`{method}`, {len(log.states):,} rows, 1,000 states with {shape}"
        yield Race(name, SHARES[method], partial(learnt, log, method), {"our `td`": partial(learnt, log)}, None)


def single_steps(states: int, rows: int, asking: bool) -> Race:
    """With `asking`, each step is followed by a look at a value, as when an agent acts on it."""
    log = uniform_log(states, rows)
    visited, rewards = log.states.tolist(), log.rewards.tolist()
    ends = [row % LENGTH == LENGTH - 1 for row in range(rows)]
    transitions = list(zip(visited, rewards, [*visited[1:], None], ends, strict=True))

    def ours():
        learner = ft.learner("td", alpha=ALPHA, lambda_=LAMBDA)
        for state, reward, following, ended in transitions:
            learner.step(state, reward, following, terminated=ended)
            if asking:
                learner.value(state)
        return [learner.value(state) for state in range(states)]

    def peer():
        values, traces = dict.fromkeys(range(states), 0.0), {}
        for state, reward, following, ended in transitions:
            change = ALPHA * (reward + (0.0 if ended else values[following]) - values[state])
            traces[state] = traces.get(state, 0.0) + 1.0
            for each, trace in traces.items():
                values[each] += change * trace
                traces[each] = trace * LAMBDA
            if ended:
                traces.clear()
            if asking:
                values.get(state)
        return list(values.values())

    name = f"tabular `step`{' and `value`' * asking}, {rows:,} calls, {states:,} states"
    return Race(name, 1 if asking else 1.5, ours, {"dict loop": peer}, 1e-9)
