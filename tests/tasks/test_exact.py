"""What tasks say is exactly true, against dense algebra and closed forms."""

import numpy as np
import pytest

import foretell as ft

TASKS = {
    "walk": lambda: ft.tasks.random_walk(7, outcomes=(-1, 3)),
    "even walk": lambda: ft.tasks.random_walk(4),
    "one state": lambda: ft.tasks.random_walk(1),
    "pyramid": lambda: ft.tasks.pyramid(6, seed=2),
    "acyclic": lambda: ft.tasks.random_acyclic(seed=2),
    "cyclic": lambda: ft.tasks.random_cyclic(20, seed=2),
    "boyan": ft.tasks.boyan,
    "grid": lambda: ft.tasks.grid(4),
    "own": lambda: ft.tasks.from_matrix([[0.2, 0.5], [0.6, 0.1]], [[1, 2], [3, 4]], outcomes=[5, -5], start=[0.3, 0.7]),
}


@pytest.fixture(params=TASKS)
def task(request):
    return TASKS[request.param]()


@pytest.mark.parametrize("discount", [1, 0.9, 0])
def test_values_solve_the_bellman_equation(task, discount):
    expected = np.linalg.solve(np.eye(len(task)) - discount * task.matrix.toarray(), task.rewards)
    np.testing.assert_allclose(task.values_at(discount), expected, atol=1e-9)


def test_visits_come_from_the_fundamental_matrix(task):
    expected = task.start @ np.linalg.inv(np.eye(len(task)) - task.matrix.toarray())
    np.testing.assert_allclose(task.visits, expected, atol=1e-9)


def test_a_visit_probability_is_the_visits_of_a_chain_that_stops_there(task):
    for state in range(len(task)):
        stopped = task.matrix.toarray()
        stopped[state] = 0
        expected = (task.start @ np.linalg.inv(np.eye(len(task)) - stopped))[state]
        assert task.visit_probabilities[state] == pytest.approx(expected, abs=1e-9)


def test_samples_visit_and_earn_what_is_expected(task):
    episodes = 20_000
    log = task.sample(episodes, seed=0)
    episode = np.repeat(np.arange(episodes), log.lengths)
    counts = np.zeros((episodes, len(task)))
    np.add.at(counts, (episode, log.states), 1)
    returns = np.bincount(episode, log.rewards)
    for seen, exact in [
        (counts, task.visits),
        (counts > 0, task.visit_probabilities),
        (returns, task.start @ task.values),
    ]:
        allowed = 4.5 * seen.std(axis=0) / episodes**0.5 + 5 / episodes
        assert (np.abs(seen.mean(axis=0) - exact) <= allowed).all()


def test_published_values():
    np.testing.assert_allclose(ft.tasks.random_walk().values, np.arange(1, 6) / 6)
    np.testing.assert_allclose(ft.tasks.random_walk(19, outcomes=(-1, 1)).values, np.arange(-9, 10) / 10)
    np.testing.assert_allclose(ft.tasks.boyan().values, -2.0 * np.arange(13), atol=1e-12)


def test_a_pyramid_steps_to_the_four_nearest_states_below():
    task = ft.tasks.pyramid(7)
    level, place = np.tril_indices(7)
    across = place - level / 2
    for state in np.flatnonzero(level < 6):
        below = np.flatnonzero(level == level[state] + 1)
        nearest = below[np.argsort(np.abs(across[below] - across[state]))[:4]]
        assert set(task.matrix[[state]].indices) == set(nearest)
    np.testing.assert_allclose(task.values[level == 6], np.linspace(0, 1, 7), atol=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_random_acyclic_tasks_reach_every_state_and_both_endings(seed):
    task = ft.tasks.random_acyclic(seed)
    assert not np.tril(task.matrix.toarray()).any()
    assert np.diff(task.matrix.indptr).max() <= 3
    assert (task.visit_probabilities > 0).all()
    assert 0 < task.values[0] < 1


def test_a_wall_leaves_the_state_as_it_is():
    np.testing.assert_allclose(ft.tasks.grid(2).matrix.toarray(), [[0.36, 0.32, 0.32], [0.18, 0.5, 0], [0.18, 0, 0.5]])


@pytest.mark.parametrize("make", [ft.tasks.pyramid, ft.tasks.random_acyclic, ft.tasks.random_cyclic])
def test_the_seed_decides_the_task(make):
    assert np.array_equal(make(seed=1).values, make(seed=1).values)
    assert not np.array_equal(make(seed=1).values, make(seed=2).values)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ft.tasks.random_walk(0), "n must be a whole number from 1"),
        (lambda: ft.tasks.random_walk(2.5), "not 2.5"),
        (lambda: ft.tasks.random_walk(10**12), "to 20,000,000"),
        (lambda: ft.tasks.pyramid("tall"), "height must be"),
        (lambda: ft.tasks.pyramid(seed=-1), "seed must be"),
        (lambda: ft.tasks.grid().values_at(1.5), "discount must be"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(ft.InputError, match=message):
        make()
