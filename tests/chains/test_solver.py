from functools import reduce

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import spsolve

import foretell as ft
from foretell.solving.systems import System, solve_chain


def corridor(size):
    return sparse.diags_array([np.full(size - 1, 0.5)] * 2, offsets=[-1, 1], format="csr")


def well_mixed(size, rng, staying=0.95):
    rows = np.repeat(np.arange(size), 3)
    return sparse.csr_array((np.full(3 * size, staying / 3), (rows, rng.integers(0, size, 3 * size))), (size, size))


def test_a_long_corridor_is_exact():
    size = 100_000
    right_end = np.zeros(size)
    right_end[-1] = 0.5
    np.testing.assert_allclose(solve_chain(corridor(size), right_end), np.arange(1, size + 1) / (size + 1), atol=1e-9)


@pytest.mark.parametrize("size", [3, 60, 500, 30_000])
def test_well_mixed_chains_recover_planted_values(size):
    rng = np.random.default_rng(size)
    matrix, planted = well_mixed(size, rng), rng.normal(size=size)
    np.testing.assert_allclose(solve_chain(matrix, planted - matrix @ planted), planted, atol=1e-9)


def test_one_rewarded_state_does_not_break_the_iteration():
    matrix = well_mixed(5000, np.random.default_rng(0))
    side = np.zeros(5000)
    side[matrix.indices[0]] = 1
    expected, term = np.zeros(5000), side
    for _ in range(700):
        expected, term = expected + term, matrix @ term
    np.testing.assert_allclose(solve_chain(matrix, side), expected, atol=1e-10)


def test_a_well_mixed_core_with_a_slow_corridor_attached():
    rng = np.random.default_rng(1)
    matrix = sparse.block_diag([well_mixed(3000, rng, staying=0.9), corridor(3000)], format="lil")
    matrix[0, 3000], matrix[3000, :3000] = 0.05, 0.5 / 3000
    matrix, planted = matrix.tocsr(), rng.normal(size=6000)
    np.testing.assert_allclose(solve_chain(matrix, planted - matrix @ planted), planted, atol=1e-7)


def test_loops_of_every_size_in_shuffled_order():
    rng = np.random.default_rng(2)
    parts = [corridor(size) * 0.8 for size in (2, 100, 5, 70, 2)] + [sparse.csr_array((30, 30))]
    onward = sparse.tril(sparse.random_array((209, 209), density=0.02, rng=rng), -101) * 0.02
    order = rng.permutation(209)
    matrix = (sparse.block_diag(parts) + onward).tocsr()[order][:, order]
    side = rng.normal(size=209)
    np.testing.assert_allclose(solve_chain(matrix, side), np.linalg.solve(np.eye(209) - matrix.toarray(), side))


def grid(*sides):
    walks = [corridor(side) / len(sides) for side in sides]
    return reduce(sparse.kronsum, walks).tocsr()


def thinly_joined(clusters, size, rng):
    within = sparse.block_diag([well_mixed(size, rng, staying=0.5) for _ in range(clusters)])
    states = np.arange(clusters * size)
    around = sparse.csr_array((np.full(len(states), 0.49999), (states, states // size * size + (states + 1) % size)))
    across = sparse.csr_array((np.full(len(states), 9e-6), (states, rng.permutation(states))))
    return (within + around + across).tocsr()


SHAPES = {
    "well mixed": lambda rng: well_mixed(1500, rng),
    "a square, too slow to iterate on": lambda rng: grid(150, 150),
    "a cube": lambda rng: grid(13, 13, 13),
    "a few thinly joined clusters": lambda rng: thinly_joined(75, 20, rng),
    "many thinly joined clusters": lambda rng: thinly_joined(120, 20, rng),
    "no weight on any link": lambda rng: well_mixed(1500, rng) * 0.0,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_column_is_spread_to_its_own_scale(shape):
    rng = np.random.default_rng(3)
    matrix = SHAPES[shape](rng)
    sides = rng.normal(size=(matrix.shape[0], 19)) * 10.0 ** np.arange(-90, 100, 10)
    sides[:, 4], sides[1:, 7] = 0, 0
    expected = spsolve((sparse.eye_array(len(sides)) - matrix).tocsc(), sides)
    found = System(matrix, np.maximum(1 - matrix.sum(axis=1), 0)).spread(sides)
    assert (np.abs(found - expected).max(axis=0) <= 1e-8 * np.abs(expected).max(axis=0)).all()


def test_a_closed_loop_is_refused():
    with pytest.raises(ft.SolveError, match="never reach an ending"):
        solve_chain(sparse.csr_array([[0, 1, 0], [1, 0, 0], [0, 0, 0.0]]), np.ones(3))


@pytest.mark.parametrize("size", [2, 3, 80, 500])
@pytest.mark.parametrize("rounds", [1e3, 1e9, 1e13, 1e15, 1e17, 1e30])
def test_a_sticky_loop_is_right_or_refused(size, rounds):
    ring = sparse.csr_array((np.full(size, rounds), (np.arange(size), np.roll(np.arange(size), 1))))
    leak = np.eye(size)[0]
    try:
        solution = System(ring, leak).solve(0.7 * leak)
    except ft.SolveError:
        assert rounds > 1e13
    else:
        np.testing.assert_allclose(solution, 0.7, atol=1e-9)


def test_rewards_that_overflow_are_refused():
    with pytest.raises(ft.ForetellError):
        ft.fit(ft.Episodes.from_arrays(["A", "B"], [1e308, 1e308], [2]))
