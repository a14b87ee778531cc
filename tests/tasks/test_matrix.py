import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import foretell as ft

FUNNEL = [[0, 0.6, 0, 0.4], [0.2, 0, 0.5, 0.3], [0, 0, 1, 0], [0, 0, 0, 1]]
NAMES = ["home", "cart", "paid", "left"]


@pytest.mark.parametrize("kind", [list, np.array, np.float32, sparse.csr_array, sparse.coo_matrix])
def test_absorbing_states_end_the_episode_when_named(kind):
    task = ft.tasks.from_matrix(kind(FUNNEL), outcomes=[0, 0, 1, 0], terminal=["paid", "left"], names=NAMES)
    np.testing.assert_allclose(task.values, [0.3 / 0.88, 0.5 / 0.88, 1, 0], atol=1e-6)
    assert task.truth()["state"].to_list() == NAMES
    log = task.sample(50, seed=0)
    assert {log.labels.keys[state] for state in log.states[log.offsets[1:] - 1]} == {"paid", "left"}


@pytest.mark.parametrize(
    ("options", "values"),
    [
        ({"rewards": 1}, [1.5, 1]),
        ({"rewards": [1, 10]}, [6, 10]),
        ({"rewards": [[0, 4], [0, 0]]}, [2, 0]),
        ({"rewards": sparse.csr_array([[0, 4], [0, 0]]), "outcomes": [0, 1]}, [2.5, 1]),
        ({"outcomes": 3}, [3, 3]),
    ],
)
def test_each_form_of_reward(options, values):
    np.testing.assert_allclose(ft.tasks.from_matrix([[0, 0.5], [0, 0]], **options).values, values)


def test_episodes_begin_at_the_start():
    task = ft.tasks.from_matrix(np.zeros((3, 3)), start="b", names="abc")
    assert task.sample(5, seed=0).states.tolist() == [1] * 5


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(FUNNEL, columns=NAMES),
        pd.DataFrame(FUNNEL, NAMES, NAMES).iloc[:, ::-1],
        pd.DataFrame(FUNNEL, NAMES, NAMES).iloc[:2],
    ],
)
def test_a_pandas_frame_is_read_by_its_labels(frame):
    task = ft.tasks.from_matrix(frame, outcomes=[0, 0, 1, 0], terminal=["paid", "left"])
    assert task.labels.keys == NAMES
    np.testing.assert_allclose(task.values, [0.3 / 0.88, 0.5 / 0.88, 1, 0])


def test_the_matrix_is_left_untouched():
    matrix = sparse.csr_array(FUNNEL)
    ft.tasks.from_matrix(matrix, terminal=[2, 3])
    assert np.array_equal(matrix.toarray(), FUNNEL)


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (FUNNEL, {"names": NAMES, "terminal": "paid"}, 'state "left" never ends'),
        ([[0, 1], [1, 0]], {}, "never ends"),
        (np.full((10, 10), 0.1), {}, "never ends"),
        ([[0.5, 0.6], [0, 0]], {}, "add up to 1.1"),
        ([[0.5, -0.1], [0, 0]], {}, r"matrix\[0, 1\] is -0.1"),
        ([[0, 0], [np.nan, 0]], {}, r"matrix\[1, 0\] is nan"),
        ([[0.5, 0.1]], {}, "must be square"),
        ([[0.5, 0.1], [0]], {}, "all of one length"),
        ([], {}, "must be square"),
        ([[0.5]], {"rewards": [1, 2]}, "rewards has 2 entries"),
        ([[0.5]], {"rewards": np.ones((2, 2))}, "rewards has shape"),
        ([[0.5]], {"start": -1}, 'start names "-1"'),
        ([[0.5]], {"start": [0.5]}, "add up to 0.5"),
        (FUNNEL, {"names": NAMES, "terminal": ["piad"]}, 'Did you mean "paid"'),
        (FUNNEL, {"names": "aabc"}, "4 different labels"),
    ],
)
def test_a_bad_chain_is_refused_with_its_cause(matrix, options, message):
    with pytest.raises(ft.InputError, match=message):
        ft.tasks.from_matrix(matrix, **options)
