import numpy as np
import pytest

import foretell as ft
from foretell.tasks import moves


def test_the_seed_decides_the_sample():
    task = ft.tasks.grid()
    assert np.array_equal(task.sample(20, seed=1).states, task.sample(20, seed=1).states)
    assert not np.array_equal(task.sample(20, seed=1).states, task.sample(20, seed=2).states)


def test_a_larger_sample_begins_with_the_smaller_one():
    task = ft.tasks.random_walk(19)
    small, large = task.sample(3, seed=1), task.sample(300, seed=1)
    assert np.array_equal(small.offsets, large.offsets[:4])
    assert np.array_equal(small.states, large.states[: len(small.states)])


@pytest.mark.parametrize("block", [1, 2, 7])
def test_the_size_of_blocks_changes_nothing(monkeypatch, block):
    task = ft.tasks.random_cyclic()
    whole = task.sample(30, seed=1)
    monkeypatch.setattr(moves, "LARGEST_BLOCK", block)
    pieces = task.sample(30, seed=1)
    for name in ("states", "rewards", "offsets"):
        assert np.array_equal(getattr(whole, name), getattr(pieces, name))


@pytest.mark.parametrize(("uniform", "path", "outcome"), [(0.0, [2, 1, 0], 0), (np.nextafter(1, 0), [2, 3, 4], 1)])
def test_the_extreme_uniform_numbers_pick_the_first_and_last_moves(uniform, path, outcome):
    log = ft.tasks.random_walk().sample_with(1, lambda count: np.full(count, uniform))
    assert log.states.tolist() == path
    assert log.rewards.tolist() == [0, 0, outcome]


def test_estimates_line_up_with_values_though_states_are_unvisited():
    task = ft.tasks.random_cyclic(seed=0)
    estimate = ft.fit(task.sample(20_000, seed=0), method="ce")
    assert (task.visits == 0).any()
    for state in np.flatnonzero(task.visits > 0.1):
        assert estimate[state] == pytest.approx(task.values[state], abs=0.03)


def test_a_large_task_stays_sparse():
    task = ft.tasks.random_cyclic(300_000)
    log = task.sample(100, seed=0)
    within = np.ones(len(log.states) - 1, bool)
    within[log.offsets[1:-1] - 1] = False
    assert (task.matrix[log.states[:-1][within], log.states[1:][within]] > 0).all()


def test_a_sample_too_long_to_hold_is_refused():
    with pytest.raises(ft.InputError, match="fewer episodes or a smaller task"):
        ft.tasks.random_walk(100_001).sample(10, seed=0)


@pytest.mark.parametrize("episodes", [0, -1, 1.5, "ten", float("nan"), 10**12])
def test_a_bad_number_of_episodes_is_refused(episodes):
    with pytest.raises(ft.InputError, match="episodes must be a whole number"):
        ft.tasks.boyan().sample(episodes)
