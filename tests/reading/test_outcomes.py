import polars as pl
import pytest
from logs.inline import csv, read

import foretell as ft


def test_an_outcome_is_earned_once_whether_repeated_or_given_once():
    log = read("episode,state,outcome 1,A,3 1,B,3 2,A,yes 2,B, 3,A, 3,B,no")
    assert [rewards for _, rewards, _ in log] == [[0, 3], [0, 1], [0, 0]]


def test_a_blank_outcome_is_what_the_user_says():
    text = "episode,state,outcome 1,A,1 2,A, 2,B,"
    with pytest.raises(ft.InputError, match="--blank-outcome"):
        read(text)
    assert read(text, blank_outcome="open")[1] == (["A", "B"], [0, 0], False)
    assert read(text, blank_outcome="zero")[1] == (["A", "B"], [0, 0], True)


def test_the_last_reward_of_an_unfinished_episode_is_not_used():
    log = read("episode,state,reward,over 1,A,2,no 1,B,,no 2,A,1,no 2,B,9, 3,A,4,yes", finished="over")
    assert log == [(["A", "B"], [2, 0], False), (["A", "B"], [1, 0], False), (["A"], [4], True)]


def test_a_column_of_finished_flags_that_is_not_used_is_pointed_out():
    assert "--finished done" in ft.read(csv("episode,state,reward,done 1,A,1,no")).origin.warnings[0]


def test_weights_are_per_episode_and_zero_leaves_one_out():
    log = ft.read(csv("episode,state,reward,n 1,A,0,3 1,B,1, 2,C,0,0 3,A,0,0.5"), weight="n")
    assert log.weights.tolist() == [3, 0.5]
    assert log.labels.keys == ["A", "B"]


def test_a_goal_may_be_one_cell_or_a_whole_state():
    text = "episode,plan,page 1,free,home 1,free,paid 2,pro,home 2,pro,paid"
    for goal, outcomes in [("paid", [1, 1]), (("pro", "paid"), [0, 1]), ("free,paid", [1, 0])]:
        assert [rewards[-1] for _, rewards, _ in read(text, state=["plan", "page"], reaches=[goal])] == outcomes


@pytest.mark.parametrize("dtype", [pl.Int64, pl.Float64, pl.String])
def test_a_goal_may_be_a_number(dtype):
    frame = pl.DataFrame({"episode": [1, 1, 2], "state": pl.Series([0, 3, 0]).cast(dtype)})
    assert ft.read(frame, reaches=3).rewards.tolist() == [1, 0]


def test_an_ending_that_has_not_happened_yet_is_only_a_warning():
    log = ft.read(csv("episode,state 1,A 1,won 2,A 2,quit"), reaches="won", ends=["quit", "refunded"])
    assert '"refunded"' in log.origin.warnings[0]


def test_waiting_is_a_step_from_the_last_state_to_itself():
    text = "episode,time,state 1,2025-05-01,new 1,2025-05-02,done 2,2025-05-01,new 2,2025-05-01T06:00,held"
    assert read(text, time_until="done", unit="hours") == [
        (["new"], [24], True),
        (["new", "held", "held"], [6, 18, 0], False),
    ]


def test_an_episode_idle_for_years_is_left_out_and_counted():
    text = "episode,time,state 1,2025-05-01,new 1,2025-05-03,done 2,2019-05-01,new 3,2025-05-02,new"
    log = ft.read(csv(text), time_until="done")
    assert log.ids["episode"].to_list() == ["1", "3"]
    assert any("1 episode idle" in note for note in log.origin.notes)


def test_times_come_from_the_dates_where_steps_give_the_order():
    text = "episode,step,time,state 1,1,2025-05-01,B 1,0,2025-05-01,A 1,2,2025-05-08,done"
    assert read(text, time_until="done", unit="weeks") == [(["A", "B"], [0, 1], True)]


def test_another_episodes_step_count_is_no_waiting_time():
    text = "episode,step,state 1,0,A 1,9,done 2,0,A"
    assert read(text, time_until="done") == [(["A"], [9], True), (["A"], [0], False)]


def test_unix_times_are_dates():
    text = "episode,timestamp,state 1,1700000000,A 1,1700172800,done"
    assert read(text, time_until="done", unit="days")[0][1] == [2]
    assert read(text, time_until="done")[0][1] == [172_800]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("episode,state 1,A 1,won 2,A", "No column of dates"),
        ("episode,time,state 1,2025-01-01,A 1,2025-01-02,won", "too few"),
    ],
)
def test_the_summary_says_why_all_episodes_count_as_ended(text, reason):
    log = ft.read(csv(text), reaches="won")
    assert log.finished.all()
    assert reason in " ".join(log.origin.notes)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("episode,state,outcome z9,A,0 z9,B,1", {}, r'row 3: column "outcome" changes within episode "z9".*--reward'),
        ("episode,state,reward,outcome 1,A,0,1", {}, "--reward reward or --outcome outcome"),
        ("episode,state,paid 1,A,0", {}, r'--reaches STATE.*"paid"'),
        ("episode,state,reward 1,A, 1,B,1", {}, r'row 2: column "reward" is empty'),
        ("episode,state,reward 1,A,0 1,B, 1,C,1", {"reward_on": "arrival"}, r'row 3: column "reward" is empty'),
        ("episode,state,reward,n 1,A,0,-2", {"weight": "n"}, r'"n" holds -2.*negative'),
        ("episode,state,reward,n 1,A,0,1 1,B,0,2", {"weight": "n"}, r'"n" changes within episode'),
        ("episode,state,reward,n 1,A,0,0", {"weight": "n"}, "No episodes are left.*weight 0"),
        ("episode,state,reward,end 1,A,0,1 1,B,0,0", {"finished": "end"}, "has finished, but it goes on"),
        ("episode,state 1,A 1,bought", {"reaches": "bougt"}, r'"bougt".*Did you mean "bought"'),
        ("episode,state 1,A 1,won 2,left", {"reaches": ["won", "lefy"]}, r'Did you mean "left"'),
        ("episode,state 1,A 1,done", {"time_until": "done"}, "needs each row's time"),
        ("episode,time,state 1,1,A 1,2,done", {"time_until": "done", "as_of": "soon"}, "Give a number"),
        ("episode,state,reward 1,A,0", {"reward": "reward", "reaches": "A"}, "cannot be used together"),
        ("episode,state,reward 1,A,0", {"as_of": "2025-01-01"}, "only with --reaches"),
        ("episode,state,reward 1,A,0", {"episodes": "episode"}, 'Did you mean "episode"'),
        ("episode,state,reward 1,A,0", {"unit": "fortnights"}, "Choose from seconds"),
        ("episode,state,reward 1,A,0", {"history": 10**6}, "--history must be"),
        ("episode,state 1,A", {"reaches": "A", "abandon_after": -1}, "0 or more"),
    ],
)
def test_faults_are_named(text, options, message):
    with pytest.raises(ft.InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize("totals", ["Total,A,9 3,B,2", "Subtotal,Subtotal,9 3,B,2 Subtotal,Subtotal,2 4,B,2"])
def test_totals_amid_the_rows_are_left_out(totals):
    log = ft.read(csv(f"episode,state,reward 1,A,4 2,A,5 {totals} sum,B,1 sum,B,1"))
    assert ft.fit(log, "mc-first").table.select("state", "value").rows() == [("A", 4.5), ("B", 2)]
    assert "of totals" in " ".join(log.origin.notes)
