from datetime import datetime

import numpy as np
import polars as pl
import pytest
from logs.inline import csv
from polars.testing import assert_frame_equal

import foretell as ft
from foretell.storage import ledger
from foretell.storage.twins import Twins


@pytest.fixture(scope="module")
def log():
    """Simulated visitors over 60 days, in order of time. Some pay, some leave, and some just go quiet."""
    rng, rows = np.random.default_rng(3), []
    for number in range(300):
        hour, pages = int(rng.integers(0, 60 * 24)), list(rng.choice(["home", "cart", "help"], rng.integers(1, 6)))
        pages += [[], ["left"], ["paid"], ["paid", "home"]][rng.integers(4)]
        for step, page in enumerate(pages):
            rows.append(
                (f"u{number}@example.com", step, hour, str(page), rng.normal(), step == len(pages) - 1, number % 2)
            )
            hour += int(rng.integers(0, 3) * 24)
    frame = pl.DataFrame(rows, ["episode", "n", "time", "state", "gain", "done", "arm"], orient="row")
    return frame.with_columns(time=datetime(2025, 1, 1) + pl.duration(hours="time")).sort("time", maintain_order=True)


def days(log, first, last):
    return log.filter(pl.col("time").dt.ordinal_day().is_between(first, last))


def reloaded(estimate, folder):
    estimate.save(folder / "model")
    return ft.load(folder / "model")


def assert_same(updated, whole):
    assert_frame_equal(updated.table, whole.table, rel_tol=1e-9, abs_tol=1e-9)


READINGS = [
    {"reaches": "paid"},
    {"reaches": "paid", "ends": "left", "history": 1, "by": "arm"},
    {"time_until": "paid", "ends": "left"},
    {"reward": "gain", "finished": "done", "order": "n"},
    {"reward": "gain", "reward_on": "arrival"},
    {"outcome": "arm", "state": "gain", "bin": "gain=4"},
]


@pytest.mark.parametrize("method", ["auto", "mc", "ce"])
@pytest.mark.parametrize("reading", READINGS, ids=str)
def test_half_a_log_and_then_the_rest_equals_the_whole(log, reading, method, tmp_path):
    half = ft.fit(days(log, 1, 30), method, **reading)
    updated = reloaded(half, tmp_path).update(days(log, 31, 99))
    assert_same(updated, ft.fit(log, method, **half.origin.options))


@pytest.mark.parametrize("reading", READINGS, ids=str)
def test_overlapping_and_repeated_exports_count_each_row_once(log, reading, tmp_path):
    estimate = ft.fit(days(log, 1, 25), **reading)
    frozen = estimate.origin.options
    days(log, 20, 40).write_csv(tmp_path / "second.csv")
    for export in (
        tmp_path / "second.csv",
        tmp_path / "second.csv",
        days(log, 5, 22),
        [days(log, 38, 50), days(log, 45, 99)],
    ):
        estimate = reloaded(estimate, tmp_path).update(export)
    assert_same(estimate, ft.fit(log, **frozen))
    assert "Added 0 new rows" in estimate.update(log).summary


def test_a_model_holds_no_ids_and_no_rows_of_settled_episodes(log):
    estimate = ft.fit(log, reward="gain", finished="done")
    kept = estimate.update(log).ledger
    assert (kept.rows.height, kept.settled.height) == (0, 300)
    rows = ft.fit(days(log, 1, 30), reward="gain", finished="done").update(days(log, 1, 30)).ledger.rows
    assert rows.height
    assert "example.com" not in rows.write_csv()


def test_a_late_row_is_sorted_into_an_open_episode_and_refused_for_a_settled_one():
    head = "episode,step,state "
    estimate = ft.fit(csv(head + "1,0,A 1,2,B 2,0,B 2,2,won 3,0,A 3,1,lost"), "ce", reaches="won", ends="lost")
    assert estimate.update(csv(head + "1,1,C"))["C"] == 1
    assert estimate.update(csv(head + "2,3,C")).table["state"].to_list() == ["A", "B"]
    with pytest.raises(ft.InputError, match=r'row 2: episode "2".*Fit the whole log again'):
        estimate.update(csv(head + "2,1,C"))


def test_a_later_export_may_fill_in_an_open_episode():
    head = "episode,step,state,outcome,done "
    estimate = ft.fit(csv(head + "1,0,A,0,1 2,0,A,,0 2,1,B,,0"), "mc", finished="done")
    assert estimate.update(csv(head + "2,0,A,1,0 2,1,B,1,1"))["A"] == 0.5


def test_an_export_that_starts_among_like_rows_is_matched_to_the_right_one():
    head = "episode,time,state,reward "
    estimate = ft.fit(csv(head + "1,1,A,1 1,1,A,2 1,2,B,0"), "mc")
    assert estimate.update(csv(head + "1,1,A,2 1,2,B,0 1,3,B,4"))["A"] == 6.5
    with pytest.raises(ft.InputError, match="not one of them"):
        estimate.update(csv(head + "1,1,A,5"))


def test_an_episode_past_the_limit_of_kept_rows_cannot_go_on(monkeypatch):
    monkeypatch.setattr(ledger, "REVIVABLE_ROWS", 1)
    head = "episode,step,state,reward "
    estimate = ft.fit(csv(head + "1,0,A,1 2,0,A,3"), "mc")
    assert estimate.update(csv(head + "2,1,B,2"))["A"] == 3
    with pytest.raises(ft.InputError, match="summed up as over"):
        estimate.update(csv(head + "1,1,B,2"))


def test_a_row_past_the_limit_of_prints_is_refused_not_counted_again(monkeypatch):
    monkeypatch.setattr(ledger, "PRINTED_ROWS", 1)
    head = "episode,step,state,reward,done "
    estimate = ft.fit(csv(head + "1,0,A,1,1 2,0,A,3,1"), "mc", finished="done")
    assert estimate.update(csv(head + "2,0,A,3,1 3,0,A,5,1"))["A"] == 3
    with pytest.raises(ft.InputError, match="remembers"):
        estimate.update(csv(head + "1,0,A,1,1 3,0,A,5,1"))


def test_a_row_of_totals_does_not_come_back_as_an_episode():
    head = "episode,step,state,reward "
    estimate = ft.fit(csv(head + "1,0,A,1 Total,0,A,100 2,0,A,3"), "mc")
    assert estimate.update(csv(head + "3,0,A,5"))["A"] == 3
    assert estimate.update(csv(head + "2,0,A,3 Total,0,A,109 3,0,A,5"))["A"] == 3


def test_a_later_export_may_fill_in_a_label_and_leaves_the_old_model_as_it_was():
    head = "episode,step,state,reward,done,arm "
    estimate = ft.fit(csv(head + "1,0,A,1,1,x 2,0,A,,0,y"), "mc", finished="done", by="arm").update(
        csv(head + "1,0,A,1,1,x")
    )
    before = estimate.ledger.rows.rows()
    assert estimate.update(csv(head + "2,0,A,4,1,"))["y", "A"] == 4
    assert estimate.ledger.rows.rows() == before


def test_states_that_were_numbers_may_come_as_text():
    estimate = ft.fit(pl.DataFrame({"episode": [1, 2], "step": 0, "state": [7, 8], "reward": [1.0, 5.0]}), "mc")
    updated = estimate.update(csv("episode,step,state,reward 1,0,7,1 3,0,7,3 4,0,x,9"))
    assert updated.table.select("state", "value").rows() == [("7", 2), ("8", 5), ("x", 9)]


@pytest.mark.parametrize("interleaved", [False, True])
def test_twins_are_those_of_a_plain_search(interleaved):
    rng = np.random.default_rng(0)
    owners = rng.integers(0, 30, 600) ** 2 // 30
    owners = owners if interleaved else np.sort(owners)
    # Hashes that agree in their low bits all look for the same slot.
    hashes = rng.integers(0, 12, 600).astype(np.uint64) << np.uint64(40)
    offsets = np.append(0, np.bincount(owners).cumsum())
    twins = Twins.of(hashes, offsets, owners.argsort(kind="stable") if interleaved else None)
    for row in range(600):
        before = [at for at in range(row) if (owners[at], hashes[at]) == (owners[row], hashes[row])]
        assert twins.earlier[row] == len(before)
        assert not before or twins.firsts[row] == before[0]


def test_files_that_number_their_own_episodes():
    first, second = "episode,state,reward 0,A,1 1,A,2", "episode,state,reward 0,A,6"
    estimate = ft.fit(csv(first), ids_per_file=True).update(csv(second)).update(csv(first))
    assert_same(estimate, ft.fit([csv(first), csv(second)], ids_per_file=True))
    with pytest.raises(ft.InputError, match="begins with all the rows of an earlier one"):
        estimate.update(csv(first + " 2,A,0"))


def test_waiting_goes_on_until_the_time_that_is_given():
    head = "episode,time,state "
    estimate = ft.fit(csv(head + "1,2025-01-01,A 1,2025-01-03,done 2,2025-01-02,A"), "ce", time_until="done")
    assert estimate.update(csv(head + "3,2025-01-04,A"))["A"] == pytest.approx(4)
    assert estimate.update(csv(head + "3,2025-01-04,A"), as_of="2025-01-05")["A"] == pytest.approx(6)


@pytest.mark.parametrize(
    ("old", "new", "options", "message"),
    [
        ("episode,state,reward 1,A,0", "episode,state,reward 1,B,1", {}, "no order column"),
        ("episode,step,state,reward 1,0,A,0", "episode,step,state,reward 1,0,B,1", {}, "--ids-per-file"),
        ("episode,step,state,reward 1,0,A,2", "episode,step,state,reward 1,0,A,3", {}, 'another "reward"'),
        ("episode,step,state,reward 1,0,A,2", "episode,step,state,reward 2,2025-01-01,A,3", {}, "dates in one"),
        ("episode,time,state,reward 1,5,A,0 2,5,A,0", "episode,time,state,reward 1,5,A,0 1,6,B,1", {}, "very time"),
        ("episode,state,reward 1,A,0", "episode,state,reward 2,B,1", {"method": "tdc"}, "order of all episodes"),
        ("p,w,l a,1,1", "p,w,l a,2,2", {"path": "p", "won": "w", "lost": "l"}, "could not be told"),
    ],
)
def test_what_cannot_be_told_is_refused(old, new, options, message):
    with pytest.raises(ft.InputError, match=message):
        ft.fit(csv(old), **options).update(csv(new))


@pytest.mark.parametrize("reading", READINGS[::2], ids=str)
def test_a_streamed_log_updates_and_predicts_as_one_in_memory(log, reading, tmp_path, monkeypatch):
    days(log, 1, 30).write_parquet(path := tmp_path / "first.parquet")
    held = ft.fit(path, **reading)
    predicted, updated = held.predict(path), held.update(days(log, 28, 99))
    monkeypatch.setattr("foretell.reading.streaming.opening.ROWS_IN_MEMORY", 0)
    monkeypatch.setattr("foretell.reading.streaming.parts.BATCH_ROWS", 100)
    streamed = ft.fit(path, **reading)
    assert not isinstance(streamed.log, ft.Episodes)
    assert_frame_equal(streamed.predict(path), predicted)
    assert_same(reloaded(streamed, tmp_path).update(days(log, 28, 99)), updated)


def test_a_streamed_log_that_has_grown_since_the_fit_is_not_saved(log, tmp_path, monkeypatch):
    monkeypatch.setattr("foretell.reading.streaming.opening.ROWS_IN_MEMORY", 0)
    log = log.sort("episode", "n")
    log[:200].write_csv(path := tmp_path / "log.csv")
    estimate = ft.fit(path, reward="gain")
    log[:300].write_csv(path)
    with pytest.raises(ft.InputError, match="changed"):
        estimate.save(tmp_path / "model")


def test_a_model_of_some_of_the_episodes_that_were_read_is_refused():
    episodes = ft.read(csv("episode,state,reward 1,A,0 2,A,1"))
    with pytest.raises(ft.InputError, match="a part of the episodes"):
        ft.fit(episodes.take(np.array([0]))).update(csv("episode,state,reward 3,A,1"))
