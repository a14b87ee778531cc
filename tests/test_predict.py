import json
from functools import partialmethod

import numpy as np
import pandas as pd
import polars as pl
import pytest
from logs.inline import csv
from typer.testing import CliRunner

import foretell as ft
from foretell.cli.main import app
from foretell.reading.tables.source import Tables
from foretell.storage import shelf

PAST = "episode,state,outcome 1,A,1 1,B,1 2,A,0 3,B,1 4,B,1 5,B,0"


def test_rows_keep_their_order_and_columns_and_need_no_outcome():
    estimate = ft.fit(csv(PAST), "mc")
    found = estimate.predict(csv("note,episode,state 007,x,A NA,y,new ,x,B 1.10,y,A"))
    assert found.columns == ["note", "episode", "state", "value", "low", "high", "change"]
    assert found["note"].to_list() == ["007", "NA", None, "1.10"]
    assert found["value"].to_list() == [0.5, None, 0.75, 0.5]
    assert found["change"].to_list() == [0.25, None, None, None]
    assert found.select("low", "high").row(2) == estimate.table.select("low", "high").row(1)


def test_change_is_the_reward_plus_the_discounted_next_value_minus_this_one():
    estimate = ft.fit(csv("episode,step,state,reward 1,0,A,1 1,1,B,4"), "ce", discount=0.5)
    found = estimate.predict(csv("episode,step,state,reward 9,1,B,10 9,0,A,2"))
    assert found.select("step", "value", "change").rows() == [(1, 4, 6), (0, 3, 1)]


def test_a_frame_of_bare_states_is_enough_and_its_columns_are_not_overwritten():
    found = ft.fit(csv(PAST), "mc").predict(pd.DataFrame({"state": ["B", "A"], "value": [7, 8]}))
    assert found.select("value", "foretell_value").rows() == [(7, 0.75), (8, 0.5)]


def test_bins_and_history_are_those_of_the_model():
    estimate = ft.fit(csv("episode,x,reward 1,0,0 1,10,3 2,10,1"), "mc", bin="x=2", history=1)
    assert estimate.predict(csv("episode,x 1,-50 1,6 2,500"))["value"].to_list() == [3, 3, 1]


def test_recent_rows_have_values_and_open_lists_each_live_episode_once():
    head = "episode,time,state "
    past = head + "1,2025-01-01,A 1,2025-01-02,B 1,2025-01-03,won 2,2025-01-01,A 3,2025-03-01,A"
    estimate = ft.fit(csv(past), "ce", reaches="won", abandon_after=5, as_of="2025-03-01")
    new = head + "a,2025-06-01,A b,2025-06-19,A c,2025-06-19,A c,2025-06-20,B d,2025-06-19,B d,2025-06-20,won"
    found = estimate.predict(csv(new))
    assert found["value"].to_list() == [0.5, 0.5, 0.5, 1, 1, None]
    assert found["change"].to_list() == [-0.5, None, 0.5, None, 0, None]
    assert estimate.predict(csv(new), open=True).select("episode", "state").rows() == [("c", "B"), ("b", "A")]


def test_with_no_dates_open_lists_whoever_has_not_got_there():
    estimate = ft.fit(csv("episode,state 1,A 1,won 2,A"), reaches="won")
    assert estimate.predict(csv("episode,state 7,A 8,A 8,won"), open=True)["episode"].to_list() == ["7"]


def test_rows_that_where_leaves_out_stay_in_with_no_value():
    estimate = ft.fit(csv(PAST), "mc", where="state != 'ping'")
    assert estimate.predict(csv("episode,state 1,A 1,ping 1,B"))["change"].to_list() == [0.25, None, None]


def test_a_path_gets_the_value_of_its_last_step_and_a_transition_that_of_its_first():
    paths = ft.fit(csv("p,w,l a>b,1,0 a,0,3"), "mc", path="p", won="w", lost="l")
    assert paths.predict(csv("p a>b a"))["value"].to_list() == [1, 0.25]
    table = "state,reward,next_state,terminated A,1,B,0 B,2,,1 "
    found = ft.fit(csv(table), "ce").predict(csv(table + "A,5,B,0"))
    assert found.select("value", "change").rows() == [(3, 0), (2, 0), (3, 4)]


def test_a_model_of_arrays_predicts_on_frames_and_on_episodes():
    log = ft.Episodes.from_arrays([1, 2, 1], [0, 4, 0], [2, 1])
    estimate = ft.fit(log, "mc")
    assert estimate.predict(csv("state 2 1"))["value"].to_list() == [4, 2]
    assert estimate.predict(log).select("episode", "state", "change").rows() == [(0, 1, 2), (0, 2, 0), (1, 1, -2)]


def test_a_model_of_features_reads_them_from_the_new_log():
    x = np.linspace(0, 1, 200)
    estimate = ft.fit(pl.DataFrame({"episode": range(200), "x": x, "outcome": 10 * x}), feature="x")
    assert estimate.predict(csv("x 0.2 0.7"))["value"].to_list() == pytest.approx([2, 7], abs=0.2)


def test_the_shelf_gives_back_by_position_what_came_in_any_order(monkeypatch):
    monkeypatch.setattr(shelf, "_PAGE_BITS", 4)
    monkeypatch.setattr(shelf, "_IN_MEMORY", 100)
    store = shelf.Shelf()
    for part in np.array_split(np.random.default_rng(0).permutation(range(0, 200, 2)), 7):
        store.put(pl.DataFrame({"position": np.sort(part), "square": np.sort(part) ** 2}))
    for first, last in [(0, 4), (6, 37), (38, 37), (38, 198)]:
        assert store.take(last)["square"].to_list() == [at * at for at in range(first, last + 1, 2)]
    store.close()


def test_the_commands_need_no_reading_options(tmp_path):
    model, old, new = (str(tmp_path / name) for name in ("model", "old.csv", "new.csv"))
    (tmp_path / "old.csv").write_text("user,step,page\n1,0,A\n1,1,paid\n2,0,A\n2,1,left\n3,0,A\n")
    (tmp_path / "new.csv").write_text("user,step,page\n3,1,paid\n4,0,Z\n")

    def run(*arguments):
        done = CliRunner().invoke(app, [*arguments, "--format", "json"], catch_exceptions=False)
        return [row["value"] for row in json.loads(done.stdout)], done.stderr

    run(
        "fit",
        old,
        *["--episode", "user", "--state", "page", "--reaches", "paid", "--ends", "left", "--method", "mc", "--save"],
        model,
    )
    values, summary = run("predict", model, new)
    assert values == [None, None]
    assert "1 row in a state that the model has not seen" in summary
    assert "1 row at or after an ending" in summary
    run("update", model, new)
    assert run("predict", model, old, "--open")[0] == [pytest.approx(2 / 3)]


def test_an_order_whose_fractions_come_late_is_one_type_in_parquet(tmp_path, monkeypatch):
    paths = [tmp_path / name for name in ("model", "first.csv", "second.csv", "out.parquet")]
    paths[1].write_text("episode,step,state,reward\n1,0,A,1\n")
    paths[2].write_text("episode,step,state,reward\n2,0.5,A,3\n")
    ft.fit(paths[1:3], "mc").save(paths[0])
    monkeypatch.setattr(Tables, "batches", partialmethod(Tables.batches, rows=1))
    CliRunner().invoke(app, ["predict", *map(str, paths[:3]), "-o", str(paths[3])], catch_exceptions=False)
    assert pl.read_parquet(paths[3]).select("step", "value").rows() == [(0, 2), (0.5, 2)]


def test_the_command_takes_a_learner_of_states_but_not_one_of_vectors(tmp_path):
    (log := tmp_path / "log.csv").write_text("state\nA\n")
    learner = ft.learner("td", alpha=0.5)
    learner.step("A", 4.0, None, terminated=True)
    learner.save(model := tmp_path / "model")
    command = ["predict", str(model), str(log), "--format", "json"]
    assert json.loads(CliRunner().invoke(app, command).stdout)[0]["value"] == 2
    ft.linear_learner("td", n_features=2, alpha=0.5).save(model)
    with pytest.raises(ft.InputError, match="feature vectors"):
        CliRunner().invoke(app, command, catch_exceptions=False)
