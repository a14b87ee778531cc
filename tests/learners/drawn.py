"""Logs for the learners' tests, as lists of (states, rewards, finished), and ways to feed and compare them."""

import numpy as np
import pytest
from hypothesis import strategies as st

import foretell as ft

discounts = st.sampled_from([1.0, 0.9, 0.5, 0.0])
lambdas = st.sampled_from([0.0, 0.01, 0.3, 0.9, 1.0])


@st.composite
def logs(draw, cycles=True, unfinished=True, states="abcde"):
    path = st.lists(st.sampled_from(states), min_size=1, max_size=12, unique=not cycles)
    reward = st.sampled_from([0.0, 1.0, -2.0, 0.25])
    return [
        (each, [draw(reward) for _ in each], not unfinished or draw(st.booleans()))
        for each in draw(st.lists(path, min_size=1, max_size=8))
    ]


def grounded(episodes):
    """The episodes, and then one that gives every state a way to an ending."""
    return [*episodes, (list("abcde"), [1.0] * 5, True)]


def random_log(count, seed, cycles=True, states=8):
    """A quarter of the episodes are unfinished. Each has at least one step."""
    rng = np.random.default_rng(seed)
    paths = [rng.choice(states, rng.integers(2, 8), replace=cycles).tolist() for _ in range(count)]
    return [(path, rng.normal(size=len(path)).tolist(), bool(rng.random() < 0.75)) for path in paths]


def as_log(episodes, weights=None):
    states, rewards, finished = zip(*episodes, strict=True)
    flat = ([item for each in column for item in each] for column in (states, rewards))
    return ft.Episodes.from_arrays(*flat, [len(each) for each in states], finished, weights)


def as_steps(episodes):
    """The arguments of `step` for each visit, with the episode's number last."""
    for number, (states, rewards, finished) in enumerate(episodes):
        visits = len(states) - (not finished)
        for t in range(visits):
            last = t == visits - 1
            following = None if last and finished else states[t + 1]
            yield states[t], rewards[t], following, last and finished, last and not finished, number


def fed(learner, steps):
    for step in steps:
        learner.step(*step)
    return learner


def values_of(estimate):
    return {state: estimate[state] for state in estimate.values.labels.keys if estimate[state] is not None}


def fitted(episodes, method, **options):
    return values_of(ft.fit(as_log(episodes), method, **options))


def close(expected, tolerance=1e-9):
    return pytest.approx(expected, rel=tolerance, abs=tolerance)
