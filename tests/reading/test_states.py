import json

import polars as pl
import pytest
from logs.inline import csv, listed, read

import foretell as ft


def test_history_does_not_reach_into_the_episode_before():
    log = ft.read(csv("episode,state,reward 1,A,0 1,B,0 2,B,0 2,B,0"), history=1)
    assert log.labels.frame.columns == ["state", "state_lag1"]
    assert [states for states, _, _ in listed(log)] == [[("A", None), ("B", "A")], [("B", None), ("B", "B")]]


def test_equal_bins_hold_their_lower_edge_and_sort_from_low_to_high():
    log = ft.read(csv("episode,x,reward 1,0.3,0 1,0,0 1,1,0 1,0.29,0"), state="x", bin="x=10")
    assert listed(log)[0][0] == ["[0.3, 0.4)", "< 0.1", "≥ 0.9", "[0.2, 0.3)"]
    assert log.labels.frame["x"].sort().to_list() == ["< 0.1", "[0.2, 0.3)", "[0.3, 0.4)", "≥ 0.9"]


@pytest.mark.parametrize("cuts", ["x=-1,1000000.5", {"x": [-1, 1_000_000.5]}])
def test_bins_at_edges_leave_no_number_out(cuts):
    states = read("episode,x,reward 1,-7,0 1,-1,0 1,2e6,0", bin=cuts)[0][0]
    assert states == ["< -1", "[-1, 1000000.5)", "≥ 1000000.5"]


@pytest.mark.parametrize("cuts", ["x", "x=0", "x=3,1", "x=a,b", "x=1,nan", {"x": 2.5}, "reward=2"])
def test_bad_bins_are_refused(cuts):
    with pytest.raises(ft.InputError, match="--bin"):
        read("episode,x,reward 1,1,0", state="x", bin=cuts)


def test_frozen_options_are_json_and_read_another_log_the_same_way():
    options = ft.read(csv("Episode,X,Reward 1,0,0 1,10,1"), state="x", bin={"x": 2}).origin.options
    assert read("episode,x,reward 1,4,0 1,400,0", **json.loads(json.dumps(options)))[0][0] == ["< 5", "≥ 5"]


def test_a_state_column_is_called_what_it_was_asked_for_by():
    assert ft.read(csv("EPISODE,State,Reward 1,A,0")).labels.frame.columns == ["state"]
    assert ft.read(csv("episode,PAGE,reward 1,A,0"), state="Page").labels.frame.columns == ["Page"]


def test_the_group_comes_first_in_the_labels():
    log = ft.read(csv("episode,arm,state,reward 1,new,A,0 1,,B,0 2,old,A,0"), by="arm")
    assert (log.origin.by, log.labels.keys) == ("arm", [("new", "A"), ("new", "B"), ("old", "A")])
    with pytest.raises(ft.InputError, match='from "new" to "old"'):
        read("episode,arm,state,reward 1,new,A,0 1,old,B,0", by="arm")


def test_labels_that_differ_by_case_stay_apart_unless_told():
    text = "episode,state 1,Cart 1,PAID 2,cart 2,paid"
    assert '"Cart", "cart"' in ft.read(csv(text), reaches="paid").origin.warnings[0]
    assert read(text, reaches="Paid", ignore_case=True) == [(["cart"], [1], True)] * 2


def test_features_follow_their_rows_and_need_no_state():
    text = "episode,step,size,kind,zip,reward 1,1,2.5,b,02134,1 1,0,,a,10001,0"
    log = ft.read(csv(text), feature=["size", "kind"], category="zip")
    assert log.features.schema == {"size": pl.Float64, "kind": pl.String, "zip": pl.String}
    assert log.features.rows() == [(None, "a", "10001"), (2.5, "b", "02134")]


def test_too_many_states_are_refused(monkeypatch):
    monkeypatch.setattr("foretell.reading.states.MAX_STATES", 2)
    with pytest.raises(ft.InputError, match="3 states, and the limit is 2"):
        read("episode,state,reward 1,A,0 1,A,0 1,B,0", history=1)
