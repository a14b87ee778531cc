"""Each method equals its oracle, and the general ones reduce to the special ones."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from learners.drawn import as_log, close, discounts, fitted, grounded, lambdas, logs, random_log, values_of
from oracles import listings, tabular

import foretell as ft
from foretell.evaluation.curves import Runs

traces = st.sampled_from(["accumulating", "replacing"])
step_sizes = st.sampled_from([{"alpha": 0.1}, {"alpha": 0.25, "initial": 0.5}, {"alpha": 0.3, "decay": 0.5}])
or_average = step_sizes | st.just({"alpha": "1/n"})


@given(logs().map(grounded), discounts, lambdas, traces, or_average)
def test_td(episodes, discount, lambda_, trace, step):
    options = {"discount": discount, "lambda_": lambda_, "trace": trace, **step}
    assert fitted(episodes, "td", **options) == close(tabular.td(episodes, **options))
    assert fitted(episodes, "td", update="episode", **options) == close(tabular.td_by_episode(episodes, **options))


@given(logs().map(grounded), discounts, lambdas, or_average)
def test_true_online_is_the_online_lambda_return(episodes, discount, lambda_, step):
    options = {"discount": discount, "lambda_": lambda_, **step}
    assert fitted(episodes, "true-online", **options) == close(tabular.online_lambda_return(episodes, **options))


@given(logs().map(grounded), discounts, st.sampled_from([1.0, 0.99, 0.9]))
def test_hl(episodes, discount, lambda_):
    options = {"discount": discount, "lambda_": lambda_, "initial": 0.5}
    assert fitted(episodes, "hl", **options) == close(tabular.hl(episodes, **options))


@given(logs().map(grounded), discounts, step_sizes)
def test_btd(episodes, discount, step):
    assert fitted(episodes, "btd", discount=discount, **step) == close(tabular.btd(episodes, discount, **step))


@pytest.mark.parametrize(
    ("method", "oracle", "options"),
    [
        ("td", tabular.td, {"alpha": 0.05, "lambda_": 0.9}),
        ("td", tabular.td, {"alpha": 0.05, "lambda_": 0.999, "trace": "replacing"}),
        ("hl", tabular.hl, {"lambda_": 0.999}),
    ],
)
def test_folding_the_traces_loses_nothing_in_a_long_episode(method, oracle, options):
    rng = np.random.default_rng(0)
    episodes = [(rng.integers(40, size=3000).tolist(), rng.normal(size=3000).tolist(), True)]
    assert fitted(episodes, method, discount=0.95, **options) == close(oracle(episodes, 0.95, **options), 1e-10)


@pytest.mark.parametrize(
    ("method", "listing"), [("td-1n", listings.td_1n), ("td-nn", listings.td_nn), ("tdc", listings.tdc)]
)
@given(logs(cycles=False, unfinished=False))
def test_backward_passes_equal_the_papers_listings(method, listing, episodes):
    trials = [(states, rewards[-1]) for states, rewards, _ in episodes]
    assert values_of(ft.fit(ft.Episodes.from_lists(trials), method)) == close(listing(trials, initial=7.0), 1e-10)


@given(logs(), discounts)
def test_tdc_on_any_log(episodes, discount):
    assert fitted(episodes, "tdc", discount=discount) == close(tabular.corrected(episodes, discount))


@given(logs(), discounts, st.integers(0, 5))
def test_tdc_plus_on_any_log(episodes, discount, refresh):
    found = fitted(episodes, "tdc-plus", discount=discount, refresh=refresh)
    assert found == close(tabular.corrected(episodes, discount, refresh))


@given(logs().map(grounded), discounts, lambdas.filter(lambda value: value < 1), st.randoms())
def test_lstd_with_weights(episodes, discount, lambda_, random):
    weights = [random.choice([0.5, 1, 7]) for _ in episodes]
    found = values_of(ft.fit(as_log(episodes, weights), "lstd", discount=discount, lambda_=lambda_))
    assert found == close(tabular.lstd(episodes, discount, lambda_, weights))


@pytest.mark.parametrize(("lambda_", "trace"), list(product([0, 0.6, 1], ["accumulating", "replacing"])))
def test_batch_updates_reach_the_limit_of_repeated_presentation(lambda_, trace):
    episodes = random_log(10, seed=3, states=4)
    limit = close(tabular.repeated_presentation(episodes, 1.0, lambda_, trace))
    assert fitted(episodes, "td", update="batch", lambda_=lambda_, trace=trace) == limit
    if trace == "accumulating":
        assert fitted(episodes, "lstd", lambda_=lambda_) == limit


@given(logs(), discounts)
def test_lstd_near_0_is_ce_with_its_nulls(episodes, discount):
    expected = close(fitted(episodes, "ce", discount=discount), 1e-6)
    assert fitted(episodes, "lstd", discount=discount, lambda_=1e-10) == expected


def test_lstd_solves_a_long_corridor():
    size = 20_000
    there, back = list(range(size)), list(range(size - 1, -1, -1))
    episodes = [(there, [0.0] * (size - 1) + [1.0], True), (back, [0.0] * size, True)]
    v = np.array([value for _, value in sorted(fitted(episodes, "lstd", lambda_=0.5).items())])
    # By symmetry the values rise from near 0 to near 1 along a straight line, but for the ends.
    assert v + v[::-1] == close(np.ones(size), 1e-7)
    assert v == close(np.linspace(0, 1, size), 1e-3)


@given(logs(cycles=False), discounts)
def test_td_1n_is_btd_with_1_over_n(episodes, discount):
    assert fitted(episodes, "td-1n", discount=discount) == close(
        fitted(episodes, "btd", alpha="1/n", discount=discount)
    )


@given(logs(cycles=False, unfinished=False), discounts)
def test_td_1n_with_rewards_and_a_discount(episodes, discount):
    assert fitted(episodes, "td-1n", discount=discount) == close(tabular.btd(episodes, discount, "1/n", initial=9.0))


@given(logs(cycles=False, unfinished=False), discounts)
def test_td_1_with_1_over_n_is_mc_without_cycles(episodes, discount):
    found = fitted(episodes, "td", alpha="1/n", lambda_=1, initial=3.0, discount=discount)
    assert found == close(fitted(episodes, "mc", discount=discount))


def test_tdc_plus_with_enough_refreshes_is_ce():
    episodes = [(states, rewards, True) for states, rewards, _ in random_log(30, seed=1)]
    assert fitted(episodes, "tdc-plus", refresh=2000) == close(fitted(episodes, "ce"))


# A chain with four paths: each with its rewards and its probability.
_PATHS = [
    ("ABC", [1, 0, 4], 0.3 * 0.6),
    ("ABC", [1, 0, 0], 0.3 * 0.4),
    ("AC", [0, 4], 0.7 * 0.6),
    ("AC", [0, 0], 0.7 * 0.4),
]


def _bias(method, paths, truth, **options):
    """The exact expected error at A, over every log of three episodes."""
    expected = 0.0
    for draws in product(paths, repeat=3):
        learner = ft.learner(method, **options).learn(as_log([(list(s), r, True) for s, r, _ in draws]))
        expected += learner.value("A") * np.prod([chance for *_, chance in draws])
    return expected - truth


@pytest.mark.parametrize("method", ["td-1n", "td-nn", "tdc", "tdc-plus"])
def test_the_papers_methods_are_unbiased_without_cycles(method):
    truth = 0.3 * 0.9 * (1 / 0.9 + 0.9 * 2.4) + 0.7 * 0.9 * 2.4
    assert _bias(method, _PATHS, truth, discount=0.9) == close(0, 1e-12)


def test_the_enumeration_exposes_a_biased_method():
    assert _bias("td", _PATHS, 0.3 + 2.4, alpha="1/n", lambda_=0) < -0.5


@pytest.mark.parametrize("method", ["td", "btd", "true-online", "hl", "tdc", "tdc-plus", "lstd"])
@pytest.mark.parametrize(
    "task", [lambda: ft.tasks.random_walk(19), lambda: ft.tasks.pyramid(), lambda: ft.tasks.boyan()]
)
def test_the_defaults_converge_with_no_tuning(method, task):
    task = task()
    errors = ft.fit(task.sample(5000, seed=0), method).values.value - task.values
    common = task.visits > 0.05
    assert np.sqrt(np.mean(errors[common] ** 2)) < 0.03 * np.abs(task.values).max()


@pytest.mark.parametrize(
    ("method", "mean"), [("tdc", 4 - 4 * np.log(2)), ("ce", 4 - 4 * np.log(2)), ("mc-first", 4 / 3)]
)
def test_the_bias_on_a_cycle(method, mean):
    """One state earns 1 and stays with probability ½. At discount ½ it is worth 4/3."""
    values = [fitted([(["A"] * n, [1.0] * n, True)], method, discount=0.5)["A"] for n in range(1, 40)]
    assert np.dot(values, 0.5 ** np.arange(1, 40)) == close(mean)


@pytest.mark.parametrize("task", [ft.tasks.grid, ft.tasks.pyramid, ft.tasks.random_cyclic])
def test_refreshing_closes_the_gap_to_ce(task):
    task = task()
    runs = Runs.deal(task.sample(200 * 100, seed=0), 200)
    plain, refreshed, ce = (
        np.nansum(task.visits * (runs.curves(method, [100]) - task.values) ** 2) for method in ("tdc", "tdc-plus", "ce")
    )
    assert refreshed < 1.05 * ce < plain
