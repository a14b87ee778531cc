import numpy as np
import polars as pl
import pytest
from logs.inline import csv, listed, read

import foretell as ft


def paths(*texts, **options):
    return ["".join(states) for states, _, _ in read(*texts, **options)]


def test_interleaved_rows_keep_file_order_and_episodes_come_by_first_appearance():
    assert paths("episode,state,reward q,A,0 p,C,0 q,B,1 p,D,2 q,E,0") == ["ABE", "CD"]


@pytest.mark.parametrize("steps", [(2, 10, 100), (-2.5, -0.5, 0.25), ("2024-12-31", "2025-01-01", "2025-01-02")])
def test_order_values_sort_as_numbers_or_times(steps):
    assert paths("episode,step,state,reward 1,{2},C,0 1,{0},A,0 1,{1},B,0".format(*steps)) == ["ABC"]


def test_ties_keep_file_order_unless_reversed():
    text = "episode,time,state,reward 1,7,C,0 1,7,B,0 1,3,A,0"
    assert paths(text) == ["ACB"]
    assert paths(text, ties="reverse") == ["ABC"]
    assert "--ties reverse" in ft.read(csv(text)).origin.warnings[0]


def test_sorting_leaves_the_users_frame_alone():
    frame = pl.DataFrame({"episode": "e", "step": [2, 1, 3], "state": list("BAC"), "reward": 0.0}).filter(
        np.ones(3, bool)
    )
    ft.read(frame)
    assert frame["step"].to_list() == [2, 1, 3]


def test_long_shuffled_episodes_sort_stably():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"episode": rng.integers(0, 3, 900), "time": rng.integers(0, 50, 900), "state": "A"})
    frame = frame.with_row_index("reward")
    log = ft.read(frame)
    expected = [frame.filter(episode=name).sort("time", "reward")["reward"] for name in log.ids["episode"]]
    assert log.rewards.tolist() == pl.concat(expected).to_list()


def test_dates_that_run_backwards_are_refused_until_the_order_is_named():
    text = "episode,opened,state,reward 1,2025-02-03,B,0 2,2025-02-02,C,0 1,2025-02-01,A,0"
    with pytest.raises(ft.InputError, match=r'row 4: column "opened" runs backwards.*--order'):
        read(text)
    assert paths(text, order="opened") == ["AB", "C"]
    assert paths(text, order="file") == ["BA", "C"]


def test_dates_may_fall_from_one_episode_to_the_next():
    assert paths("episode,opened,state,reward 1,2025-02-03,A,0 1,,B,0 2,2025-02-01,C,0") == ["AB", "C"]


def test_xes_column_names_need_no_options():
    text = "case:concept:name,concept:name,time:timestamp c,B,2025-01-02 c,A,2025-01-01 c,Z,2025-01-03"
    assert read(text, reaches="Z") == [(["A", "B"], [0, 1], True)]


def test_ids_are_trimmed_text():
    assert paths("episode,state,reward 01,A,0 1,B,0 ~1~,C,0 1.0,D,0") == ["A", "BC", "D"]
    with pytest.raises(ft.InputError, match=r'row 3: column "episode" is empty'):
        read("episode,state,reward 1,A,0 ~,B,0 2,C,0")


def test_ids_of_several_columns_are_not_run_together():
    assert paths("a,b,state,reward 1,11,A,0 11,1,B,0 1,11,C,0", episode=["a", "b"]) == ["AC", "B"]


def test_ids_of_any_length_that_differ_in_one_character_stay_apart():
    ids = ["a" * at + letter + "a" * (size - at - 1) for size in range(1, 42) for at in range(size) for letter in "bé"]
    frame = pl.DataFrame({"episode": ids, "state": "A", "reward": 0})
    log = ft.read(pl.concat([frame, frame.reverse()])[1:])
    assert sorted(log.ids["episode"]) == sorted(ids)
    assert log.lengths.tolist() == [2] * (len(ids) - 1) + [1]


@pytest.mark.parametrize("size", [1, 3, 4, 11, 12, 13, 20, 30])
@pytest.mark.parametrize("untidy", [" {}", "{}\t", "{}\u00a0"])
def test_padding_is_noticed_on_ids_of_any_length(size, untidy):
    name = "x" * size
    assert len(ft.read(pl.DataFrame({"episode": [name, untidy.format(name)], "state": "A", "reward": 0}))) == 1


def test_many_interleaved_ids_outgrow_the_first_table():
    ids = np.tile(np.random.default_rng(0).permutation(30_000), 2)
    log = ft.read(pl.DataFrame({"episode": ids.astype(str), "state": "A", "reward": ids}))
    assert (log.rewards == ids[:30_000].repeat(2)).all()


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("episode,step,state,reward", "1,0,A,0 2,0,C,0", "1,1,B,0"),
        ("episode,time,state,reward", "1,2025-01-01,A,0 2,2025-01-01,C,0", "1,2025-01-01,B,0"),
        ("episode,time,state,reward", "1,5,A,0 2,5,C,0", "1,5,B,0"),
    ],
)
def test_an_id_goes_on_in_another_file(header, first, second):
    assert paths(f"{header} {first}", f"{header} {second}") == ["AB", "C"]


def test_with_no_order_an_id_may_run_on_across_the_join():
    assert paths("episode,state,reward 1,A,0 2,B,0", "episode,state,reward 2,C,0 3,D,0") == ["A", "BC", "D"]


@pytest.mark.parametrize(
    "files",
    [
        ("episode,step,state,reward 1,0,A,0 1,1,B,0 2,0,C,0", "episode,step,state,reward 1,0,D,0 1,1,E,0"),
        ("episode,time,state,reward 1,0,A,0 1,1,B,0 2,0,C,0", "episode,time,state,reward 1,0,D,0 1,1,E,0"),
        ("episode,state,reward 1,A,0 1,B,0 2,C,0", "episode,state,reward 1,D,0 1,E,0"),
    ],
)
def test_ids_that_start_again_in_each_file_need_saying_so(files):
    with pytest.raises(ft.InputError, match="--ids-per-file"):
        read(*files)
    assert paths(*files, ids_per_file=True) == ["AB", "C", "DE"]


@pytest.mark.parametrize("twist", ["none", "an id comes back", "padded id", "falls at a chunk's edge"])
def test_long_runs_of_one_id_read_as_shuffled_rows_do(twist):
    row = pl.int_range(6000, eager=True)
    log = pl.DataFrame({"episode": "a long id, number " + (row // 7).cast(pl.String), "step": row, "state": row % 5})
    log = log.with_columns(reward=row)
    if twist == "an id comes back":
        log[5000, "episode"] = log[3, "episode"]
    elif twist == "padded id":
        log[1000, "episode"] += " "
    elif twist == "falls at a chunk's edge":
        log[2500, "step"], log[2499, "step"] = 2499, 2500
    chunked = pl.concat([log[:2500], log[2500:]], rechunk=False)
    assert sorted(listed(ft.read(chunked))) == sorted(listed(ft.read(log.sample(fraction=1, shuffle=True, seed=0))))


def test_threads_agree_on_the_episodes_of_a_large_shuffled_log(monkeypatch):
    row = np.random.default_rng(0).permutation(330_000)
    log = pl.DataFrame({"episode": pl.Series(row // 3).cast(pl.String), "step": row, "state": row % 5, "reward": row})
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    found = ft.read(log)
    first_seen = log["episode"].unique(maintain_order=True)
    assert found.ids["episode"].equals(first_seen)
    assert np.array_equal(found.rewards.reshape(-1, 3), 3 * first_seen.cast(int).to_numpy()[:, None] + np.arange(3))
