import numpy as np
import polars as pl
import pytest
from logs.lists import merged
from polars.testing import assert_frame_equal

import foretell as ft


def scores(pairs, episodes):
    rows = []
    for seed in range(40):
        log, truth = merged(ft.tasks.pyramid(height=8, seed=seed), pairs, episodes, seed)
        table = ft.fit(log).table.filter(pl.col("episodes") >= 10)
        true = table["state"].replace_strict(truth)
        errors = [((table[column] - true) ** 2).mean() for column in ("value", "mc", "ce")]
        covered = ((table["low"] <= true + 1e-12) & (true - 1e-12 <= table["high"])).mean()
        rows.append([*errors, covered, table["history_matters"].any()])
    return np.mean(rows, axis=0)


def test_on_a_markov_log_it_is_as_good_as_the_chain():
    auto, mc, ce, covered, flagged = scores([], 300)
    assert auto < 1.15 * ce < 0.8 * mc
    assert covered > 0.92
    assert flagged <= 0.05


def test_where_states_hide_history_it_is_as_good_as_averaging():
    auto, mc, ce, covered, flagged = scores([(6, 9), (10, 14), (16, 19), (22, 26), (11, 13)], 1000)
    assert auto < 1.15 * mc < 0.5 * ce
    assert covered > 0.9
    assert flagged > 0.8


def two_doors(episodes, luck):
    """Both doors lead to one hall, and the outcome depends on the door."""
    wins = round(episodes * luck)
    paths = [(["front", "hall"], 1)] * wins + [(["front", "hall"], 0)] * (episodes - wins)
    return paths + [(["back", "hall"], 1 - outcome) for _, outcome in paths]


def test_one_bad_state_is_corrected_among_hundreds_of_sound_ones():
    rng = np.random.default_rng(0)
    sound = [([f"s{i % 400}", f"t{rng.integers(50)}"], rng.integers(2)) for i in range(20_000)]
    estimate = ft.fit(ft.Episodes.from_lists(sound + two_doors(200, 0.8)))
    assert estimate["front"] == pytest.approx(0.8, abs=0.02)
    assert estimate.table.filter("history_matters")["state"].to_list() == ["back", "front"]
    assert "--history 1" in estimate.summary


def test_weighing_the_states_in_blocks_changes_nothing(monkeypatch):
    log, _ = merged(ft.tasks.pyramid(height=8, seed=0), [(6, 9), (10, 14)], 500, seed=0)
    whole = ft.fit(log).table
    monkeypatch.setattr("foretell.methods.auto._BLOCK", 5)
    assert_frame_equal(ft.fit(log).table, whole, rel_tol=1e-12, abs_tol=1e-12)


def test_a_gap_too_small_to_matter_is_corrected_but_not_flagged():
    log = ft.Episodes.from_arrays(
        ["front", "hall"] * 2 + ["back", "hall"] * 2, [0, 1, 0, 0] * 2, [2] * 4, weights=[505e4, 495e4, 495e4, 505e4]
    )
    estimate = ft.fit(log)
    assert estimate["front"] == pytest.approx(0.505, abs=2e-4)
    assert not estimate.table["history_matters"].any()


def test_the_order_of_episodes_changes_nothing():
    log, _ = merged(ft.tasks.random_cyclic(20, seed=1), [(1, 2)], 400, seed=0)
    ids = np.repeat(np.arange(400), log.lengths)
    frame = pl.DataFrame({"episode": ids, "step": np.arange(len(ids)), "state": log.states, "reward": log.rewards})
    shuffled = frame.sample(fraction=1, shuffle=True, seed=0)
    assert_frame_equal(ft.fit(frame).table, ft.fit(shuffled).table, rel_tol=1e-9, abs_tol=1e-9)


def test_two_groups_get_an_interval_for_their_difference():
    frame = pl.DataFrame({"episode": range(2000), "state": "A", "arm": ["new", "old"] * 1000})
    frame = frame.with_columns(outcome=pl.col("episode") < pl.when(arm="new").then(1200).otherwise(1000))
    new, old = ft.fit(frame, by="arm").table.select("^difference.*$").rows()
    assert new == pytest.approx((0.1, 0.0565, 0.143), abs=0.004)
    assert old == pytest.approx((-new[0], -new[2], -new[1]))
