from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import foretell as ft


def doors(episodes=1500, seed=0):
    """The outcome depends on the door, which the hall forgets; `coin` and `size` say nothing."""
    rng = np.random.default_rng(seed)
    front = rng.random(episodes) < 0.5
    return pl.DataFrame(
        {
            "episode": np.repeat(np.arange(episodes), 2),
            "step": np.tile([0, 1], episodes),
            "state": np.column_stack([np.where(front, "front", "back"), np.full(episodes, "hall")]).ravel(),
            "coin": rng.choice(["heads", "tails"], 2 * episodes),
            "size": rng.random(2 * episodes),
            "outcome": np.repeat(rng.random(episodes) < np.where(front, 0.9, 0.1), 2),
        }
    )


def errors(comparison):
    return {
        (states, method): error for states, method, error in comparison.table.select("states", "method", "error").rows()
    }


def test_leaving_one_out_matches_a_naive_loop():
    episodes = [(["A", "B"], 1.0), (["A"], 0.0), (["B", "A"], 3.0), (["B"], 2.0), (["C"], 5.0)]
    squares = {"mc": [], "overall mean": []}
    for i, (path, outcome) in enumerate(episodes):
        visits = [(state, z) for other, z in episodes[:i] + episodes[i + 1 :] for state in other]
        mean = np.mean([z for _, z in visits])
        for state in path:
            squares["mc"].append((np.mean([z for s, z in visits if s == state] or [mean]) - outcome) ** 2)
            squares["overall mean"].append((mean - outcome) ** 2)
    table = ft.compare(ft.Episodes.from_lists(episodes), "mc", folds=5).table
    assert dict(table.select("method", "error").rows()) == pytest.approx({k: np.mean(v) for k, v in squares.items()})
    assert table.filter(method="mc")["unseen"].item() == pytest.approx(1 / 7)


@pytest.mark.parametrize("discount", [1, 0.9])
def test_mc_and_ce_score_the_same_with_auto_as_alone(discount):
    episodes = [("ABA", 1), ("BC", 0), ("AC", None), ("CAB", [1, 0, 2]), ("BD", None), ("CB", None), ("A", 3)] * 6
    log = ft.Episodes.from_lists(episodes)
    alone, together = (errors(ft.compare(log, methods, discount=discount)) for methods in (["mc", "ce"], None))
    assert alone["state", "mc"] != alone["state", "ce"]
    assert {key: together[key] for key in alone} == pytest.approx(alone, rel=1e-12)


def test_history_wins_where_it_matters():
    found = ft.compare(doors(), ["mc", "ce"], history=[0, 1])
    assert errors(found) == pytest.approx(
        {
            ("state + history 1", "mc"): 0.09,
            ("state + history 1", "ce"): 0.09,
            ("state", "mc"): 0.17,
            ("state", "ce"): 0.25,
            ("none", "overall mean"): 0.25,
        },
        abs=0.015,
    )
    assert "on state + history 1" in found.verdict
    assert found.table["behind_best_std_error"][1] < found.table["std_error"][1] / 10


def test_gaps_are_printed_with_the_digits_that_their_errors_need():
    found = ft.compare(doors(), ["mc", "ce"])
    table = found.table.with_columns(behind_best=3e-6, behind_best_std_error=1.2e-6)
    assert "+0.0000030 ± 0.0000012" in repr(replace(found, table=table))


def test_useless_states_are_called_so():
    found = ft.compare(doors(), "auto", states=["coin", ["coin", "size"]], bin=["size=2", "size=8"])
    assert {states for states, _ in errors(found)} == {"none", "coin", "coin, size=2", "coin, size=8"}
    assert "predict nothing" in found.verdict


def test_the_order_of_the_rows_changes_nothing():
    log = doors(200)
    assert_frame_equal(ft.compare(log).table, ft.compare(log.sample(fraction=1, shuffle=True, seed=0)).table)


def test_heavy_episodes_scatter_over_the_folds():
    log = ft.Episodes.from_arrays(list("AABB"), [1, 0, 1, 0], [1] * 4, weights=[9000, 1000, 1000, 9000])
    assert errors(ft.compare(log, "mc"))["state", "mc"] == pytest.approx(0.09, abs=1e-3)


def test_unfinished_episodes_are_scored_by_where_they_stood():
    episodes = [(["A", "B"], 1), (["A"], 0)] * 100 + [(["A", "B"], None)] * 200
    # A is worth 3/4, so a visit's error is 3/16; scoring only the finished ones would give 5/16.
    assert errors(ft.compare(ft.Episodes.from_lists(episodes), "ce"))["state", "ce"] == pytest.approx(0.15, abs=0.005)


def test_calibration_pairs_predictions_with_held_out_outcomes():
    table = ft.fit(doors(3000), "mc").calibration()
    assert table["visits"].sum() == 6000
    assert table["observed"].gather([0, -1]).to_list() == pytest.approx([0.1, 0.9], abs=0.03)
    np.testing.assert_allclose(table["predicted"], table["observed"], atol=0.06)
    assert ft.fit(doors(5)).calibration() is None


def test_a_few_episodes_that_agree_are_not_called_certain():
    table = ft.fit(ft.Episodes.from_lists([("A", 0)] * 9 + [("B", 1)] * 297), "mc").calibration()
    assert table.select("observed", "low", "high").rows() == [(0, 0, 0.25), (1, pytest.approx(0.99), 1)]


@pytest.mark.parametrize(
    ("options", "words"),
    [({"folds": 1}, "folds"), ({"alpha": 0.1}, "alpha"), ({"method": "mcc"}, '"mc"'), ({"bin": "sise=3"}, "sise")],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(ft.InputError, match=words):
        ft.compare(doors(20), **options)


def test_one_episode_cannot_be_held_out():
    with pytest.raises(ft.InputError, match="too few"):
        ft.compare(ft.Episodes.from_lists([(["A"], 1)]))
