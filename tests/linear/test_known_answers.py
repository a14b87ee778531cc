"""The linear methods on tasks whose answers are known."""

import numpy as np
import pytest
from scipy import sparse

import foretell as ft


def walks(count, finish=1.0, states=6, seed=0):
    random = np.random.default_rng(seed)
    lengths = random.integers(2, 12, count)
    visited = random.integers(states, size=lengths.sum())
    return visited, random.normal(size=len(visited)), lengths, random.random(count) < finish


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("method", "more", "twin", "options"),
    [
        ("td", {}, "td", {"alpha": 0.1, "lambda_": 0.7}),
        ("true-online", {}, "true-online", {"alpha": 0.1, "lambda_": 0.7}),
        ("lstd", {}, "lstd", {"lambda_": 0.7}),
        ("gtd", {"beta": 0}, "td", {"alpha": 0.1, "lambda_": 0.7}),
        ("gtd", {}, "td", {"alpha": 0.1, "lambda_": 1}),
        ("emphatic", {}, "td", {"alpha": 0.1, "lambda_": 1}),
        ("swift", {"theta": 0, "eta": 1}, "true-online", {"alpha": 0.1, "lambda_": 0.7}),
    ],
)
def test_one_hot_features_give_the_tabular_twin(method, more, twin, options, layout):
    states, *rest = walks(60, finish=0.7)
    table = ft.learner(twin, discount=0.9, **options)
    table.learn(ft.Episodes.from_arrays(states, *rest))
    linear = ft.linear_learner(method, 6, discount=0.9, **options, **more).learn(layout(np.eye(6)[states]), *rest)
    np.testing.assert_allclose(linear.weights, [table.value(state) for state in range(6)], atol=1e-9)


def boyan(count):
    random, states, lengths = np.random.default_rng(0), [], []
    for _ in range(count):
        path = 12 - np.cumsum([0, *random.integers(1, 3, 12)])
        states += list(path[path > 0])
        lengths.append((path > 0).sum())
    features = np.maximum(0, 1 - np.abs(np.array(states)[:, None] - [12, 8, 4, 0]) / 4)
    return features, np.where(np.array(states) == 1, -2.0, -3.0), lengths


@pytest.mark.parametrize("method", ["td", "true-online", "lstd", "gtd", "emphatic", "swift"])
def test_boyans_chain(method):
    options = {"lstd": {}, "emphatic": {"alpha": 0.002}, "swift": {"alpha": 0.005, "theta": 1e-6}}
    learner = ft.linear_learner(method, 4, lambda_=0.5, **options.get(method, {"alpha": 0.005})).learn(*boyan(10_000))
    np.testing.assert_allclose(learner.weights, [-24, -16, -8, 0], atol=0.5)


def baird(steps):
    table = np.zeros((7, 8))
    table[:6, :6], table[:6, 7], table[6, 6:] = 2 * np.eye(6), 1, (1, 2)
    states = np.random.default_rng(0).integers(7, size=steps)
    return table, {
        "features": table[states],
        "rewards": np.zeros(steps),
        "lengths": [steps],
        "finished": [False],
        "rho": 7.0 * (np.roll(states, -1) == 6),
    }


BAIRD = {"discount": 0.99, "initial": [1, 1, 1, 1, 1, 1, 10, 1]}


def test_td_reports_divergence_on_bairds_counterexample():
    for learner in (ft.linear_learner("td", 8, **BAIRD), ft.gradient_learner(lambda w, x: (w @ x, x), 8, **BAIRD)):
        with pytest.raises(ft.DivergenceError, match="use gtd"):
            learner.learn(**baird(5000)[1])


@pytest.mark.parametrize("xi", [0, 1])
def test_gtd_is_stable_on_bairds_counterexample(xi):
    table, log = baird(100_000)
    learner = ft.linear_learner("gtd", 8, alpha=0.005, beta=0.05, xi=xi, **BAIRD).learn(**log)
    values = learner.predict(table)
    assert np.abs(values).max() < 12  # where they began
    np.testing.assert_allclose(values, 0.99 * values[6], atol=0.1)  # the Bellman equation, which began 9 out


@pytest.mark.parametrize("method", ["td", "true-online", "gtd", "emphatic", lambda w, x: (w @ x, x)])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_divergence_is_reported_long_before_it_overflows(method, layout):
    learner = (ft.gradient_learner if callable(method) else ft.linear_learner)(method, 1, alpha=0.1)
    with pytest.raises(ft.DivergenceError, match=r"alpha below 0\.1"):
        learner.learn(layout(np.full((10, 1), 10.0)), np.ones(10), np.ones(10))
    assert learner.weights == [0]
    with pytest.raises(ft.DivergenceError):
        for _ in range(10):
            learner.step(layout([10.0]), 1, terminated=True)


def test_large_values_are_not_divergence():
    learner = ft.linear_learner("td", 1, alpha=1e-13, initial=5)
    learner.step(np.array([1e6]), 0, terminated=True)
    assert learner.weights == pytest.approx([4.5])
    learner = ft.linear_learner("td", 1, alpha=1, discount=0.9999).learn(
        np.ones((10**5, 1)), np.ones(10**5), [10**5], [0]
    )
    assert learner.weights == pytest.approx([10_000], rel=1e-3)


def test_lstd_is_indifferent_to_collinear_empty_and_badly_scaled_features():
    features, *rest = boyan(200)
    expected = ft.linear_learner("lstd", 4).learn(features, *rest).predict(features)
    awkward = np.column_stack([features * [1e8, 1, 1e-8, 1], features[:, 1], 0 * rest[0], 1 + 0 * rest[0]])
    np.testing.assert_allclose(ft.linear_learner("lstd", 7).learn(awkward, *rest).predict(awkward), expected, atol=1e-7)


def test_lstd_says_when_no_weights_fit():
    learner = ft.linear_learner("lstd", 1).learn(np.ones((5, 1)), np.ones(5), [5], [False])
    with pytest.raises(ft.SolveError, match="never seen to end"):
        learner.predict([1])


def test_the_logistic_predictor_learns_chances():
    random = np.random.default_rng(0)
    states = random.integers(2, size=40_000)
    outcomes = random.random(len(states)) < np.array([0.2, 0.9])[states]
    learner = ft.gradient_learner("logistic", 2, alpha=0.02).learn(np.eye(2)[states], outcomes, np.ones(len(states)))
    np.testing.assert_allclose(learner.predict(np.eye(2)), [0.2, 0.9], atol=0.03)
