"""What the papers compute for themselves, against the package's methods and literal arithmetic."""

import numpy as np
import pytest

import foretell as ft
from foretell.evaluation.curves import Runs
from foretell.papers.sutton_1988.guesses import Multiplicative
from foretell.papers.sutton_1988.presentation import limit, presented
from foretell.papers.sutton_singh_1994.trials import Trials

KINDS = [lambda seed: ft.tasks.pyramid(7, seed), ft.tasks.random_acyclic]


@pytest.mark.parametrize("make", KINDS)
def test_the_error_measure_is_the_papers(make):
    tasks = [make(seed) for seed in range(3)]
    trials = Trials(tasks, 5, np.random.default_rng(0))
    estimates = trials.estimates([5], "tdc")
    for task, log, values, error in zip(
        tasks, trials.logs, estimates[0], trials.squared_error(estimates)[0], strict=True
    ):
        seen = np.unique(log.states)
        assert error == pytest.approx(
            np.average((values - task.values)[seen] ** 2, weights=task.visit_probabilities[seen])
        )


def after(log, lambda_, rounds, precision=np.float64):
    return presented(log, np.full((1, 5), 0.5, precision), 0.01, lambda_, 0, rounds)[0]


@pytest.mark.parametrize("lambda_", [0, 0.3, 1])
@pytest.mark.parametrize("walks", [1, 10])
def test_the_dense_limit_equals_batch_td(lambda_, walks):
    log = ft.tasks.random_walk().sample(30 * walks, seed=0)
    batch = Runs.deal(log, 30).curves("td", [walks], unvisited=0.5, alpha=0.01, lambda_=lambda_, update="batch")
    np.testing.assert_allclose(limit(log, 30, lambda_, 0.5), batch[0], atol=1e-8)


@pytest.mark.parametrize("lambda_", [0, 0.3, 1])
def test_presentations_add_up_suttons_increments(lambda_):
    log = ft.tasks.random_walk().sample(10, seed=0)
    weights = np.full(5, 0.5)
    for _ in range(3):
        change = np.zeros(5)
        for first, last in zip(log.offsets, log.offsets[1:], strict=False):
            predictions = [*weights[log.states[first:last]], log.rewards[last - 1]]
            for t in range(last - first):
                for k in range(t + 1):
                    change[log.states[first + k]] += 0.01 * (predictions[t + 1] - predictions[t]) * lambda_ ** (t - k)
        weights += change
    np.testing.assert_allclose(after(log, lambda_, 3), weights, atol=1e-12)


def test_presentations_converge_to_lstd_as_far_as_their_precision_allows():
    log = ft.tasks.random_walk().sample(10, seed=0)
    estimate = ft.fit(log, method="lstd", lambda_=0.3)
    lstd = [estimate[state] for state in range(5)]
    np.testing.assert_allclose(after(log, 0.3, 5000), lstd, atol=1e-8)
    assert 1e-8 < np.abs(after(log, 0.3, 5000, np.float32) - lstd).max() < 1e-4


def test_randu_obeys_its_notorious_recurrence():
    randu = Multiplicative(65_539, 31, np.random.default_rng(0))
    x = np.concatenate([randu(3), randu(100)])
    assert len(set(x)) == len(x)
    assert np.array_equal(x[2:], (6 * x[1:-1] - 9 * x[:-2]) % 1)
