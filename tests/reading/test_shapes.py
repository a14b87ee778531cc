import pytest
from logs.inline import csv, listed, read

import foretell as ft


def test_a_path_stands_for_its_wins_and_its_losses():
    log = ft.read(csv("route,buy,quit ad~>~mail>ad,2,8 seo,0,3"), path="route", won="buy", lost="quit")
    steps = ["ad", "mail", "ad"]
    assert listed(log) == [(steps, [0, 0, 1], True), (steps, [0, 0, 0], True), (["seo"], [0], True)]
    assert log.weights.tolist() == [2, 8, 3]
    assert len(set(log.keys)) == 3


def test_a_path_may_hold_its_own_ending():
    log = read("route,n a>won,2 a>b,1", path="route", reaches="won", weight="n")
    assert log == [(["a"], [1], True), (["a", "b"], [0, 0], True)]


@pytest.mark.parametrize("panel", [["m1", "m2", "m3"], "m1..m3", "m*"])
def test_a_panel_row_runs_from_its_first_filled_period_to_its_last(panel):
    log = read("loan,m1,m2,m3,bad 7,ok,late,late,1 8,,ok,,0 9,,,,0", panel=panel, episode="loan", outcome="bad")
    assert log == [(["ok", "late", "late"], [0, 0, 1], True), (["ok"], [0], True)]


def test_a_panel_may_run_right_to_left_and_be_binned():
    assert read("new,old,outcome 9,1,1", panel="old..new", bin="state=5,")[0][0] == ["< 5", "≥ 5"]


def test_a_panel_counts_time_in_periods():
    log = read("a,b,c x,y,paid x,x,y", panel="a..c", time_until="paid")
    assert log == [(["x", "y"], [1, 1], True), (["x", "x", "y"], [1, 1, 0], False)]


def test_transitions_are_cut_where_they_end_or_do_not_join():
    text = "state,reward,next_state,terminated,truncated A,1,B,0,0 B,2,T,1,0 A,3,B,0,1 B,4,C,0,0 A,5,,1,1"
    assert read(text) == [
        (["A", "B"], [1, 2], True),
        (["A", "B"], [3, 0], False),
        (["B", "C"], [4, 0], False),
        (["A"], [5], True),
    ]
    assert ft.read(csv(text)).labels.keys == ["A", "B", "C"]


def test_transitions_with_ids_may_be_interleaved():
    log = read("episode,state,reward,next_state,done 1,A,1,B,0 2,B,2,A,0 1,B,3,B,1")
    assert log == [(["A", "B"], [1, 3], True), (["B", "A"], [2, 0], False)]


def test_a_transition_may_land_on_the_goal():
    log = read("state,next_state,terminated A,goal,1 A,hole,1 A,B,0", reaches="goal")
    assert log == [(["A"], [1], True), (["A"], [0], True), (["A", "B"], [0, 0], False)]


def test_with_no_flags_a_blank_next_state_terminates():
    assert read("state,reward,next_state A,0,B B,1,") == [(["A", "B"], [0, 1], True)]


def test_flags_alone_divide_a_log_into_episodes():
    log = read("state,reward,terminated,truncated A,1,0,0 B,2,1,0 A,3,0,0 B,4,0,1")
    assert log == [(["A", "B"], [1, 2], True), (["A", "B"], [3, 0], False)]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("p,w,l a,1,1 a>>b,1,1", {"path": "p", "won": "w", "lost": "l"}, "row 3.*empty step"),
        ("p,w,l a,1,-1", {"path": "p", "won": "w", "lost": "l"}, '"l" holds -1'),
        ("p,w a,1", {"path": "p", "won": "w"}, "--lost"),
        ("a,b,c,outcome x,,y,1", {"panel": "a..c"}, 'row 2: column "b" is empty'),
        ("x,y,to,reward 1,2,3,0", {"state": ["x", "y"], "next_state": "to"}, "one column for each"),
    ],
)
def test_faults_are_named(text, options, message):
    with pytest.raises(ft.InputError, match=message):
        read(text, **options)
