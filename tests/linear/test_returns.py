import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import linear as oracles

import foretell as ft

fractions = st.sampled_from([0, 0.3, 0.9, 1])


def simulate(shape, seed=0, ending=0.15):
    random = np.random.default_rng(seed)
    rewards, values, next_values = random.normal(size=(3, *shape))
    terminated, truncated = random.random((2, *shape)) < ending
    next_values[terminated] = np.nan
    return rewards, values, (next_values, terminated, truncated), 2 * random.random(shape)


def all_five(rewards, values, rest, rho, discount=0.9, lambda_=0.8, n=3):
    return [
        ft.returns.discounted_returns(rewards, *rest, discount=discount),
        ft.returns.n_step_returns(rewards, *rest, n=n, discount=discount),
        ft.returns.lambda_returns(rewards, *rest, discount=discount, lambda_=lambda_),
        ft.returns.gae(rewards, values, *rest, discount=discount, lambda_=lambda_),
        ft.returns.vtrace(rewards, values, *rest, rho=rho, discount=discount, lambda_=lambda_, rho_bar=1.5, c_bar=0.9),
    ]


def test_a_truncation_bootstraps_and_a_termination_does_not():
    returns = ft.returns.lambda_returns([1, 10], [4, 99], [False, True], [True, False], discount=0.5, lambda_=0.5)
    assert returns.tolist() == [3, 10]
    assert returns.dtype == np.float64


@given(st.integers(1, 20), st.integers(0, 1000), fractions, fractions, st.integers(1, 25), st.sampled_from([0, 0.2]))
def test_each_matches_its_definition(length, seed, discount, lambda_, n, ending):
    rewards, values, rest, rho = simulate((length,), seed, ending)
    ones, clipped = np.ones(length), (np.minimum(rho, 1.5), lambda_ * np.minimum(rho, 0.9))
    expected = [
        [
            oracles.n_step_return(t, length, rewards, *rest, discount),
            oracles.n_step_return(t, n, rewards, *rest, discount),
            oracles.lambda_return(t, rewards, *rest, discount, lambda_),
            oracles.corrections(t, rewards, values, *rest, discount, ones, lambda_ * ones),
            values[t] + oracles.corrections(t, rewards, values, *rest, discount, *clipped),
        ]
        for t in range(length)
    ]
    np.testing.assert_allclose(
        np.transpose(all_five(rewards, values, rest, rho, discount, lambda_, n)), expected, atol=1e-12
    )


@pytest.mark.parametrize("shape", [(9, 37), (1, 5), (6, 1), (5, 2, 3), (140_001, 2)])
def test_a_batch_equals_its_sequences(shape):
    rewards, values, rest, rho = simulate(shape, ending=0.05)
    together = all_five(rewards, values, rest, rho)
    for column in np.ndindex(shape[1:]):
        at = (slice(None), *column)
        alone = all_five(rewards[at], values[at], [each[at] for each in rest], rho[at])
        np.testing.assert_allclose([each[at] for each in together], alone, atol=1e-12)


def test_float32_stays_float32_and_inputs_are_untouched():
    rewards, values, (next_values, *endings), rho = simulate((50, 4))
    single = np.float32([rewards, values, next_values, rho, *endings])
    before = single.copy()
    results = all_five(*single[:2], (single[2], *single[4:]), single[3])
    assert {each.dtype for each in results} == {np.dtype(np.float32)}
    np.testing.assert_allclose(results, all_five(rewards, values, (next_values, *endings), rho), atol=1e-5)
    np.testing.assert_array_equal(single, before)


def test_plain_rewards_need_nothing_else():
    assert ft.returns.discounted_returns([1, 1, 1], discount=0.5).tolist() == [1.75, 1.5, 1]
    assert ft.returns.n_step_returns([], [], n=2).shape == (0,)


@pytest.mark.parametrize("shape", [(9,), (9, 3)])
@pytest.mark.parametrize("name", ["rewards", "values", "next_values", "rho"])
def test_a_number_that_is_used_must_be_finite(name, shape):
    arrays = {each: np.ones(shape) for each in ("rewards", "values", "next_values", "rho")}
    arrays[name][6] = np.nan
    with pytest.raises(ft.InputError, match=rf"^{name}\[6"):
        ft.returns.vtrace(**arrays, truncated=np.ones(shape))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"next_values": [0, 0, 0]}, r"next_values has the shape \(3,\)"),
        ({"next_values": None}, "next_values must be an array"),
        ({"terminated": [[0], [1]]}, "terminated has the shape"),
        ({"truncated": [0, 0.5]}, "neither true nor false"),
        ({"rewards": 1}, "time on axis 0"),
        ({"rewards": ["a", "b"]}, "array of numbers"),
        ({"discount": 1.5}, "discount must be"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ft.InputError, match=message):
        ft.returns.lambda_returns(**{"rewards": [1, 2], "next_values": [0, 0]} | arguments)
