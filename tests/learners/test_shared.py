"""The checks that every learner must pass."""

import copy
from itertools import pairwise

import numpy as np
import pytest
from learners.drawn import as_log, as_steps, close, fed, fitted, random_log, values_of
from polars.testing import assert_frame_equal

import foretell as ft

SETUPS = [
    ("td", {}),
    ("td", {"alpha": 0.2, "lambda_": 0.7, "trace": "replacing", "initial": 0.5}),
    ("td", {"alpha": "1/n", "lambda_": 0.7, "update": "episode"}),
    ("td", {"lambda_": 0.7, "update": "batch"}),
    ("btd", {"alpha": 0.2}),
    ("true-online", {"alpha": 0.2, "lambda_": 0.7}),
    ("hl", {"lambda_": 0.99}),
    ("lstd", {"lambda_": 0.5}),
    *((method, {}) for method in ("td-1n", "td-nn", "tdc", "tdc-plus", "mc", "mc-first", "ce", "auto")),
]


@pytest.fixture(params=SETUPS, ids=lambda setup: "-".join([setup[0], *map(str, setup[1].values())]))
def setup(request):
    return request.param


@pytest.fixture(params=[1.0, 0.9])
def fresh(setup, request):
    return lambda: ft.learner(setup[0], discount=request.param, **setup[1])


@pytest.fixture
def episodes(setup):
    return random_log(300, seed=5, cycles=setup[0] not in ("td-1n", "td-nn"))


def assert_same(first, second):
    assert_frame_equal(first.table, second.table, rel_tol=1e-8, abs_tol=1e-9)
    assert first.values.total_episodes == second.values.total_episodes
    assert first.values.unfinished_episodes == second.values.unfinished_episodes


def test_steps_equal_the_batch_and_fit(fresh, episodes):
    learner = fresh()
    whole = ft.fit(as_log(episodes), learner.method, discount=learner.settings.discount, **learner.settings.options)
    assert_same(learner.learn(as_log(episodes)).estimate(), whole)
    assert_same(fed(fresh(), as_steps(episodes)).estimate(), whole)
    assert [learner.value(state) for state in range(8)] == close([whole[state] for state in range(8)])


def test_asking_for_values_changes_nothing(fresh, episodes):
    learner = fresh()
    for step in as_steps(episodes[:12]):
        learner.step(*step)
        learner.value(step[0])
    assert_same(learner.estimate(), fresh().learn(as_log(episodes[:12])).estimate())


def test_chunking_changes_nothing(fresh, episodes):
    learner = fresh().learn(as_log(episodes[:1])).learn(as_log(episodes[1:100]))
    fed(learner, as_steps(episodes[100:150])).learn(as_log(episodes[150:]))
    assert_same(learner.estimate(), fresh().learn(as_log(episodes)).estimate())


def test_relabelling_changes_nothing(fresh, episodes):
    if fresh().method == "auto":
        pytest.skip("auto's estimate of its own noise is keyed by the labels")
    names = [("x", 1), "y", frozenset({2}), 3.5, -1, "7", b"z", ()]
    renamed = [([names[state] for state in states], *rest) for states, *rest in episodes]
    expected = {names[state]: value for state, value in values_of(fresh().learn(as_log(episodes)).estimate()).items()}
    assert values_of(fed(fresh(), as_steps(renamed)).estimate()) == close(expected)


def test_saving_and_resuming_changes_nothing(fresh, episodes, tmp_path):
    steps, learner = list(as_steps(episodes)), fresh()
    inside = [at for at, step in enumerate(steps) if not (step[3] or step[4])]
    cuts = [0, 0, inside[1] + 1, inside[500] + 1, len(steps)]
    for first, last in pairwise(cuts):
        fed(learner, steps[first:last]).save(tmp_path / "learner")
        learner = ft.load(tmp_path / "learner")
    assert_same(learner.estimate(), fed(fresh(), steps).estimate())


def test_inputs_estimates_and_copies_are_left_alone(fresh, episodes):
    log = as_log(episodes)
    before = copy.deepcopy(log.arrays)
    learner = fresh().learn(log)
    estimate, twin = learner.estimate(), copy.deepcopy(learner)
    learner.learn(log).estimate()
    for array, kept in zip(log.arrays, before, strict=True):
        np.testing.assert_array_equal(array, kept)
    assert_same(estimate, twin.estimate())


def test_truncation_bootstraps(setup):
    method, options = setup
    episodes = [(["B"], [4.0], True)] * 500 + [(["A", "B"], [1.0, 99.0], False)] * 500
    assert fitted(episodes, method, discount=0.5, **options) == close({"A": 3.0, "B": 4.0}, 0.01)


def test_what_the_data_cannot_give_is_null(setup):
    method, options = setup
    episodes = [(["A"], [1.0], True), (["B", "C", "B"], [1.0, 1.0, 0.0], False), (["D"], [0.0], False)]
    learner = ft.learner(method, **options)
    assert learner.value("A") is None
    assert learner.estimate().table.is_empty()
    assert values_of(learner.learn(as_log(episodes)).estimate()).keys() == {"A"}
    assert learner.value("D") is None
    assert learner.value("never seen") is None


def test_weights_are_used_or_refused(setup):
    method, options = setup
    log = as_log([(["A"], [1.0], True), (["A"], [0.0], True)], weights=[3, 1])
    if method in ("lstd", "mc", "mc-first", "ce", "auto") or options.get("update") == "batch":
        assert ft.learner(method, **options).learn(log).value("A") == close(0.75)
    else:
        with pytest.raises(ft.InputError, match="order of the episodes"):
            ft.fit(log, method, **options)
