"""The checks that every learner on arrays of features must pass."""

import copy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from oracles import linear as oracles
from scipy import sparse

import foretell as ft

WIDTH = 7
INITIAL = np.linspace(-0.5, 0.5, WIDTH)
METHODS = {
    "td": (oracles.td, {"alpha": 0.05}),
    "true-online": (oracles.online_lambda_return, {"alpha": 0.1}),
    "emphatic": (oracles.emphatic, {"alpha": 0.01}),
    "gtd": (oracles.gtd, {"alpha": 0.05, "beta": 0.03, "xi": 0.5}),
    "lstd": (oracles.lstd, {"penalty": 0.1}),
    "swift": (oracles.swift, {"alpha": 0.05, "theta": 0.01, "eta": 0.1, "epsilon": 0.9}),
    "logistic": (oracles.logistic, {"alpha": 0.5}),
}
ON_POLICY = ("true-online", "swift")
every_method = pytest.mark.parametrize("method", METHODS)
every_layout = pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])


def make(method, lambda_=0.8, width=WIDTH, **more):
    options = METHODS[method][1] | ({} if method == "lstd" else {"initial": np.resize(INITIAL, width)}) | more
    return (ft.gradient_learner if method == "logistic" else ft.linear_learner)(
        method, width, lambda_=lambda_, **options
    )


def simulate(method, seed=0):
    random = np.random.default_rng(seed)
    lengths, finished = [1, 5, 1, 40, 2, 1, 9, 12, 3], [0, 1, 0, 0, 0, 1, 1, 0, 1]
    rows = sum(lengths)
    return SimpleNamespace(
        features=random.normal(size=(rows, WIDTH)) * (random.random((rows, WIDTH)) < 0.4),
        rewards=random.random(rows),
        lengths=lengths,
        finished=finished,
        discount=random.choice([0, 0.5, 0.9, 1], rows, p=[0.03, 0.17, 0.4, 0.4]),
        rho=None if method in ON_POLICY else random.choice([0, 0.5, 1, 1.5], rows, p=[0.03, 0.27, 0.4, 0.3]),
    )


def learnt(learner, log, layout=np.asarray):
    return learner.learn(**vars(log) | {"features": layout(log.features)}).weights


def calls(log, layout=np.asarray):
    """The log as arguments to `step`."""
    for stop, length, done in zip(np.cumsum(log.lengths), log.lengths, log.finished, strict=True):
        for t in range(stop - length, stop - (not done)):
            yield {
                "x": layout(log.features[t]),
                "reward": log.rewards[t],
                "next_x": None if t == stop - 1 else layout(log.features[t + 1]),
                "terminated": t == stop - 1,
                "truncated": t == stop - 2 and not done,
                "discount": None if log.discount is None else log.discount[t],
                "rho": None if log.rho is None else log.rho[t],
            }


@every_method
@every_layout
@pytest.mark.parametrize("lambda_", [0, 0.3, 0.9, 1])
def test_it_matches_its_oracle(method, layout, lambda_):
    log, (oracle, options) = simulate(method), METHODS[method]
    rho = np.ones(len(log.rewards)) if log.rho is None else log.rho
    episodes = oracles.transitions(log.features, log.rewards, log.lengths, log.finished, log.discount, rho)
    expected = oracle(episodes, INITIAL, lambda_=lambda_, **options)
    np.testing.assert_allclose(learnt(make(method, lambda_), log, layout), expected, atol=1e-9)


@every_method
@every_layout
@pytest.mark.parametrize("plain", [True, False])
def test_steps_equal_the_batch(method, layout, plain):
    log, learner = simulate(method), make(method, discount=0.9)
    if plain:
        log.discount = log.rho = None
    for call in calls(log, layout):
        learner.step(**call)
    np.testing.assert_allclose(learner.weights, learnt(make(method, discount=0.9), log), atol=1e-10)


@every_method
def test_dense_and_sparse_steps_may_be_mixed(method):
    log, learner, random = simulate(method), make(method), np.random.default_rng(1)
    log.discount = log.rho = None
    for call in calls(
        log, lambda x: [np.asarray, list, sparse.csr_array, sparse.coo_array, sparse.coo_matrix][random.integers(5)](x)
    ):
        learner.step(**call)
    np.testing.assert_allclose(learner.weights, learnt(make(method), log), atol=1e-10)


@every_method
def test_long_sparse_episodes_equal_dense_ones(method):
    """Long enough for traces to fade and for the rows to be taken in several blocks."""
    width, random = 600 if method == "lstd" else 5000, np.random.default_rng(2)
    features = sparse.random_array((1500, width), density=4 / width, rng=random, format="csr")
    log = SimpleNamespace(
        features=features.toarray(), rewards=random.random(1500), lengths=[1024, 476], finished=[0, 1]
    )
    weights = [
        learnt(make(method, width=width, discount=0.9), log, layout) for layout in (np.asarray, sparse.csr_array)
    ]
    np.testing.assert_allclose(*weights, atol=1e-9)


@every_method
@every_layout
def test_saving_or_copying_part_way_through_an_episode_changes_nothing(method, layout, tmp_path):
    steps, learner = list(calls(simulate(method), layout)), make(method)
    for call in steps[:20]:
        learner.step(**call)
    learner.save(tmp_path / "model")
    learners = learner, ft.load(tmp_path / "model"), copy.deepcopy(learner)
    for each in learners:
        for call in steps[20:]:
            each.step(**call)
    for other in learners[1:]:
        np.testing.assert_array_equal(other.weights, learner.weights)


@every_method
def test_a_version_1_file_still_resumes(method):
    """Each file was saved after the first 20 of these steps, given as sparse rows."""
    log, learner = simulate(method), ft.load(Path(__file__).parent / "version-1" / f"{method}.ft")
    for call in list(calls(log))[20:]:
        learner.step(**call)
    np.testing.assert_allclose(learner.weights, learnt(make(method), log), atol=1e-10)


@every_method
def test_inputs_are_untouched_and_may_have_any_layout(method):
    log = simulate(method)
    log.features = log.features.astype(np.float32).astype(np.float64)
    before = copy.deepcopy(log)
    expected = learnt(make(method), log)
    for layout in (np.asfortranarray, np.float32, np.ndarray.tolist, sparse.csc_matrix):
        np.testing.assert_allclose(learnt(make(method), log, layout), expected, atol=1e-10)
    np.testing.assert_equal(vars(log), vars(before))


@every_method
@every_layout
def test_predictions_follow_the_weights(method, layout):
    log, learner = simulate(method), make(method)
    expected = log.features @ learnt(learner, log, layout)
    expected = 1 / (1 + np.exp(-expected)) if method == "logistic" else expected
    np.testing.assert_allclose(learner.predict(layout(log.features)), expected, atol=1e-12)
    assert learner.predict(layout(log.features[3])) == pytest.approx(expected[3])


@every_method
@every_layout
@pytest.mark.parametrize("wrong", [np.nan, np.inf])
def test_a_feature_that_is_not_finite_is_named_and_nothing_is_learnt(method, layout, wrong):
    log, learner = simulate(method), make(method)
    before, good = learnt(learner, log, layout), log.features[3].copy()
    log.features[30, 2] = wrong
    with pytest.raises(ft.InputError, match="Feature 2 in row 30"):
        learnt(learner, log, layout)
    with pytest.raises(ft.InputError, match="Feature 2"):
        learner.step(layout(good), 1.0, layout(log.features[30]))
    with pytest.raises(ft.InputError, match="reward"):
        learner.step(layout(good), wrong, layout(good))
    with pytest.raises(ft.InputError, match="Feature 2 in row 30"):
        learner.predict(layout(log.features))
    np.testing.assert_array_equal(learner.weights, before)


def out_of_range():
    matrix = sparse.csr_array(np.eye(3))
    matrix.indices[1] = -1
    return matrix


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda td: td.learn(np.ones((2, 4)), [0, 1], [2]), r"shape \(2, 4\).*3 features"),
        (lambda td: td.learn(np.eye(3), [0, 1], [3]), "rewards has 2"),
        (lambda td: td.learn(np.eye(3), [0, 0, 1], [2]), "lengths add up to 2"),
        (lambda td: td.learn(np.eye(3), [0, 0, 1], [3], discount=[1, 2, 1]), "discount is 2 in row 1"),
        (lambda td: td.learn(np.eye(3), [0, 0, 1], [3], rho=[1, -1, 1]), "rho is -1 in row 1"),
        (lambda td: td.learn(out_of_range(), [0, 0, 1], [3]), "point outside"),
        (lambda td: td.learn([["a", "b", "c"]], [0], [1]), "array of numbers"),
        (lambda td: td.step(np.ones(3), 0, np.ones(2)), "next_x has the shape"),
        (lambda td: td.step(np.ones(3), 0, None), "terminated=True"),
        (lambda td: td.step(np.eye(3), 0, np.eye(3)), "a step takes one"),
        (lambda td: td.step(np.ones(3), None, np.ones(3)), "reward must be"),
        (lambda _: ft.linear_learner("tdd", 3), 'Did you mean "td"'),
        (lambda _: ft.linear_learner("td", 3, lam=0.5), 'Did you mean "lambda_"'),
        (lambda _: ft.linear_learner("td", 3, alpha=-1), "alpha must be"),
        (lambda _: ft.linear_learner("td", 3, initial=[1, 2]), "initial has 2"),
        (lambda _: ft.linear_learner("td", 0), "n_features"),
        (lambda _: ft.linear_learner("lstd", 10**6), "for lstd .* 10,000"),
        (lambda _: ft.linear_learner("swift", 3).step([1, 0, 0], 0, [0, 1, 0], rho=2), "no importance ratios"),
        (lambda _: ft.gradient_learner("logistic", 3).step(np.ones(3), -1, terminated=True), "gives chances"),
        (lambda _: ft.gradient_learner(lambda w, x: w @ x, 1).step([1], 0, [1]), "a value and a gradient"),
        (lambda _: ft.gradient_learner(lambda w, x: (w @ x, x), 1).snapshot(), "cannot be saved"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(ft.InputError, match=message):
        call(ft.linear_learner("td", 3))


@every_layout
def test_any_predictor_follows_the_general_rule(layout):
    def network(w, x):
        hidden = np.tanh(w[1:] @ x)
        return w[0] * hidden, np.append(hidden, w[0] * (1 - hidden**2) * x)

    log, initial = simulate("td"), np.append(1.0, INITIAL)
    episodes = oracles.transitions(log.features, log.rewards, log.lengths, log.finished, log.discount, log.rho)
    learner = ft.gradient_learner(network, WIDTH, alpha=0.05, lambda_=0.7, initial=initial)
    expected = oracles.gradient_td(episodes, initial, 0.05, 0.7, network)
    np.testing.assert_allclose(learnt(learner, log, layout), expected, atol=1e-12)
    assert learner.predict(log.features[4]) == pytest.approx(network(expected, log.features[4])[0])
