import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from logs.lists import as_episodes, episode_lists
from oracles import chains as oracle

import foretell as ft


def values_of(estimate):
    return dict(estimate.table.select("state", "value").rows())


@pytest.mark.parametrize("method", ["mc", "mc-first", "ce"])
@settings(max_examples=250)
@given(episode_lists(), st.sampled_from([1.0, 1.0, 0.9, 0.5, 0.0]))
def test_values_match_the_oracle(method, episodes, discount):
    found = values_of(ft.fit(as_episodes(episodes), method, discount=discount, intervals=False))
    assert found == pytest.approx(oracle.values(episodes, method, discount), abs=1e-9)


@settings(max_examples=150)
@given(episode_lists(), st.sampled_from([1.0, 0.7]))
def test_auto_lies_between_mc_and_ce_and_inside_its_interval(episodes, discount):
    table = ft.fit(as_episodes(episodes), discount=discount).table
    for method in ("mc", "ce"):
        assert dict(table.select("state", method).rows()) == pytest.approx(oracle.values(episodes, method, discount))
    for row in table.to_dicts():
        assert (row["value"] is None) == (row["ce"] is None)
        if row["value"] is not None:
            ends = [row[method] for method in ("mc", "ce") if row[method] is not None]
            assert min(ends) - 1e-9 <= row["value"] <= max(ends) + 1e-9
        if row["low"] is not None:
            assert row["low"] <= row["value"] <= row["high"]


@pytest.mark.parametrize("method", ["auto", "mc", "ce"])
def test_an_open_episode_goes_on_with_the_value_of_where_it_stood(method):
    log = ft.Episodes.from_lists([(["new", "trial"], 1), (["new"], 0), (["new", "trial"], None), (["new"], None)])
    estimate = ft.fit(log, method)
    assert estimate["new"] == pytest.approx(2 / 3)
    assert estimate.table["visits"].to_list() == [3, 1]


@pytest.mark.parametrize("method", ["auto", "mc", "ce"])
def test_losing_visits_widens_the_interval_and_losing_most_gives_null(method):
    def fit(lost):
        return ft.fit(ft.Episodes.from_lists([(["A"], 1), (["A"], 0)] * 20 + [(["A", "X"], None)] * lost), method)

    whole, some = (fit(lost).table.row(0, named=True) for lost in (0, 10))
    assert some["value"] == whole["value"] == pytest.approx(0.5)
    assert some["high"] - some["low"] > whole["high"] - whole["low"] + 0.15
    assert "10 unfinished episodes were cut back" in fit(10).summary
    assert fit(40)["A"] == pytest.approx(0.5)
    assert fit(41)["A"] is None


def test_a_loop_with_no_ending_has_a_value_only_under_a_discount():
    log = ft.Episodes.from_arrays(["A", "B", "A"], [1, 1, 0], [3], finished=[False])
    assert ft.fit(log, "ce")["A"] is None
    assert ft.fit(log, "ce", discount=0.5)["A"] == pytest.approx(2)


def test_states_that_a_sample_never_visits_are_left_out_of_the_table():
    task = ft.tasks.pyramid(height=8, seed=0)
    log = task.sample(2, seed=0)
    assert ft.fit(log).table["state"].to_list() == np.unique(log.states).tolist()


def test_real_logs_give_their_known_answers(real_logs):
    import polars as pl

    baseball = ft.fit(
        real_logs / "baseball-2015.csv.gz",
        "mc",
        episode=["game_id", "inn_ct", "bat_home_id"],
        order="event_id",
        state=["bases", "outs_ct"],
        reward="runs",
    )
    published = pl.read_csv(real_logs / "baseball-2015-published.csv", schema_overrides={"bases": pl.String})
    for bases, *runs in published.rows():
        assert [baseball[bases, outs] for outs in range(3)] == pytest.approx(runs, abs=0.0035)

    outcome = "default.payment.next.month"
    credit = ft.fit(real_logs / "credit.csv.gz", episode="ID", order="month", state="pay_status", outcome=outcome)
    late = credit.table.filter(pay_status="2").row(0, named=True)
    assert (late["mc"], late["ce"]) == pytest.approx((0.552, 0.392), abs=5e-4)
    assert late["history_matters"]
    assert late["low"] < 0.552 < late["high"]
