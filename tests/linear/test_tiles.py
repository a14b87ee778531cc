import numpy as np
import pytest

import foretell as ft


def test_points_share_tiles_in_proportion_to_their_nearness():
    features = ft.TileCoder(0, 10, tiles=10, tilings=4)([[3.01], [3.26], [3.51], [3.76], [4.01]]).toarray()
    assert (features @ features[0]).tolist() == [4, 3, 2, 1, 0]


def test_each_grid_gives_one_tile_even_outside_the_box():
    coder = ft.TileCoder([-1, 0], [1, 5], tiles=[3, 4], tilings=8)
    points = np.random.default_rng(0).normal(0, 4, (500, 2))
    features = coder(points).toarray()
    assert coder.n_features == 8 * 4 * 5
    assert (features.reshape(500, 8, -1).sum(axis=2) == 1).all()
    np.testing.assert_array_equal(features, coder(points.clip([-1, 0], [1, 5])).toarray())
    np.testing.assert_array_equal(features[7], coder(points[7]).toarray())


def test_hashing_spreads_tiles_evenly():
    coder = ft.TileCoder(np.zeros(30), np.ones(30), tiles=15, n_features=64)
    counts = coder(np.random.default_rng(0).random((8000, 30))).sum(axis=0)
    np.testing.assert_allclose(counts, 1000, rtol=0.15)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ft.TileCoder([0, -np.inf], [1, 1]), r"low\[1\]"),
        (lambda: ft.TileCoder([1], [1]), "above low"),
        (lambda: ft.TileCoder([0] * 20, [1] * 20), "hash them"),
        (lambda: ft.TileCoder(0, 1, tiles=2.5), "tiles must be"),
        (lambda: ft.TileCoder([0, 0], [1, 1])([1, 2, 3]), "shape"),
        (lambda: ft.TileCoder([0, 0], [1, 1])([1, np.nan]), "Feature 1"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ft.InputError, match=message):
        call()
