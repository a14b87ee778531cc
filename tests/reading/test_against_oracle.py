from datetime import datetime, timedelta

import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from logs.inline import listed
from logs.loaded import all_rows
from oracles import reading as oracle

import foretell as ft
from foretell.reading.arranging import arrange
from foretell.reading.assembly import assemble
from foretell.reading.options import Options
from foretell.reading.plan import make_plan
from foretell.reading.summary import conclude
from foretell.reading.survey import settle, survey

START = datetime(2025, 1, 1)
ROWS = st.lists(
    st.tuples(st.sampled_from("uvwxy"), st.integers(0, 12), st.sampled_from("AABBCWL"), st.integers(-3, 3)), max_size=30
).map(lambda rows: [*rows, ("won", 0, "A", 1), ("won", 1, "W", 2), ("lost", 1, "L", 0)])
CASES = [
    {},
    {"history": 2},
    {"arrival": True},
    {"ends": ["L"], "arrival": True},
    {"ends": ["L", "W"]},
    {"reaches": ["W"], "abandon_after": 0},
    {"reaches": ["W"], "abandon_after": 3, "history": 1},
    {"reaches": ["W"], "abandon_after": 2, "as_of": 9},
    {"reaches": ["W"], "ends": ["L"]},
    {"reaches": ["W"], "ends": ["L"], "as_of": 6},
    {"reaches": ["W"], "ends": ["L"], "abandon_after": 4},
    {"time_until": ["W"], "abandon_after": 5},
    {"time_until": ["W"], "ends": ["L"], "abandon_after": 6, "as_of": 8, "history": 1},
]


def frame_of(rows):
    frame = pl.DataFrame(rows, schema=["episode", "time", "state", "reward"], orient="row")
    return frame.with_columns(time=START + pl.duration(days="time"))


@pytest.mark.parametrize("case", CASES, ids=str)
@settings(max_examples=25)
@given(rows=ROWS)
def test_shuffled_rows_give_the_oracles_episodes(case, rows):
    options = dict(case)
    if options.pop("arrival", False):
        options["reward_on"] = "arrival"
    if "as_of" in options:
        options["as_of"] = START + timedelta(options["as_of"])
    log = ft.read(frame_of(rows), **options)
    expected = oracle.episodes(rows, **case)
    found = [([key if isinstance(key, tuple) else (key,) for key in states], *rest) for states, *rest in listed(log)]
    assert log.ids["episode"].to_list() == list(expected)
    assert found == list(expected.values())
    assert len(log.labels) == len(set(log.states))


@pytest.mark.parametrize("options", [{"reaches": "W"}, {"time_until": "W"}, {"state": "reward", "bin": "reward=3"}])
@settings(max_examples=15)
@given(rows=st.lists(ROWS, min_size=4, max_size=4), part=st.sets(st.integers(0, 3)))
def test_parts_of_a_log_add_up_to_the_whole(options, rows, part):
    rows = [(f"{number}{name}", *rest) for number, some in enumerate(rows) for name, *rest in some]
    assume(any(row[3] for row in rows))
    frame = frame_of(rows).with_columns(gain="reward")
    options = options | ({"reward": "gain"} if "bin" in options else {})
    whole, given_options = ft.read(frame, **options), Options.parse(**options)
    tables = given_options.open(frame)
    plan = make_plan(tables, given_options)
    loaded, chosen = all_rows(tables, plan.wanted), pl.Series([int(row[0][0]) in part for row in rows]).to_numpy()
    first, second = (arrange(loaded.take(mask), plan) for mask in (chosen, ~chosen))
    plan = settle(plan, survey(first, plan) + survey(second, plan))
    first, second = assemble(first, plan), assemble(second, plan)
    assert conclude(plan, first.account + second.account) == whole.origin
    assert sorted(listed(first.episodes) + listed(second.episodes)) == sorted(listed(whole))
