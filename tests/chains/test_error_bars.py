import numpy as np
import pytest
from logs.lists import as_episodes, as_lists
from oracles import chains as oracle
from polars.testing import assert_frame_equal

import foretell as ft

each_method = pytest.mark.parametrize("method", ["auto", "mc", "mc-first", "ce"])


@each_method
@pytest.mark.parametrize("path", [["A"] * 100, list(range(100))], ids=["one state", "a hundred states"])
def test_rows_of_one_episode_are_not_independent(method, path):
    log = ft.Episodes.from_lists([(path, episode % 2) for episode in range(10)])
    assert ft.fit(log, method).table["std_error"][0] == pytest.approx(0.16, abs=0.025)


@pytest.mark.parametrize("method", ["mc", "mc-first", "ce"])
def test_standard_errors_match_the_jackknife(method):
    episodes = as_lists(ft.tasks.random_walk(5).sample(120, seed=3))
    episodes = [
        (s[:4], r[:4], False, w) if i % 3 == 0 and len(s) > 4 else (s, r, f, w)
        for i, (s, r, f, w) in enumerate(episodes)
    ]
    found = dict(ft.fit(as_episodes(episodes), method).table.select("state", "std_error").rows())
    assert found == pytest.approx(oracle.jackknife_errors(episodes, method), rel=0.12)


@each_method
def test_a_weighted_log_has_the_errors_of_the_same_log_written_out(method):
    rng = np.random.default_rng(0)
    episodes = as_lists(ft.tasks.boyan().sample(40, seed=0))
    weighted = [(s, r, f, int(rng.choice([1, 2, 7, 200]))) for s, r, f, _ in episodes]
    written = [(s, r, f, 1) for s, r, f, weight in weighted for _ in range(weight)]
    short, long = (ft.fit(as_episodes(each), method).table for each in (weighted, written))
    np.testing.assert_allclose(short["std_error"], long["std_error"], rtol=0.2)
    assert_frame_equal(short.select("visits", "episodes"), long.select("visits", "episodes"))


def test_two_heavy_rows_are_ten_thousand_episodes():
    log = ft.Episodes.from_arrays(["A", "A"], [1, 0], [1, 1], weights=[5000, 5000])
    assert ft.fit(log).table["std_error"][0] == pytest.approx(0.005, rel=0.1)


@each_method
def test_a_state_with_no_win_gets_a_wilson_interval(method):
    log = ft.Episodes.from_lists([(["cold"], 0)] * 100 + [(["hot"], 1)] * 3 + [(["warm"], 1), (["warm"], 0)])
    cold, hot, warm = ft.fit(log, method).table.select("low", "high").rows()
    assert cold == pytest.approx((0, 0.037), abs=0.002)
    assert 0 < hot[0] < 0.45
    assert hot[1] == 1
    assert 0 <= warm[0] < 0.2 < 0.8 < warm[1] <= 1


def test_a_state_with_no_sale_yet_allows_for_sales_of_the_usual_size():
    log = ft.Episodes.from_lists([(["ad"], 0)] * 50 + [(["shop"], 0), (["shop"], 200)] * 25)
    assert 4 < ft.fit(log).table["high"][0] < 20


def test_one_episode_gives_a_value_but_no_claim_about_its_spread():
    table = ft.fit(ft.Episodes.from_lists([(["A", "B"], 7.5)])).table
    assert table["value"].to_list() == [7.5, 7.5]
    assert table["low"].is_null().all()


@each_method
def test_runs_agree_and_intervals_can_be_skipped(method):
    log = ft.tasks.grid(4).sample(50, seed=0)
    first = ft.fit(log, method).table
    assert_frame_equal(first, ft.fit(log, method).table, check_exact=True)
    bare = ft.fit(log, method, intervals=False).table
    assert bare["value"].equals(first["value"])
    assert bare.select("low", "high", "std_error").null_count().row(0) == (bare.height,) * 3
    wider = ft.fit(log, method, level=0.99).table
    assert (wider["low"] < first["low"]).all()


@pytest.mark.parametrize("method", ["mc", "ce"])
def test_intervals_cover_the_truth(method):
    task = ft.tasks.random_cyclic(20, seed=0)
    fits = [ft.fit(task.sample(300, seed=seed), method).values for seed in range(120)]
    common = task.visit_probabilities > 0.1
    covered = [((fit.intervals.low <= task.values) & (task.values <= fit.intervals.high))[common] for fit in fits]
    assert 0.92 < np.mean(covered) < 0.99
