import os
import signal
import subprocess
import sys
import tempfile

import numpy as np
import polars as pl
import pytest
from logs.events import ORDERS, READINGS, assert_same, events
from polars.testing import assert_frame_equal

import foretell as ft
from foretell import progress
from foretell.reading.streaming import opening, parts, runs, spilling
from foretell.reading.tables import blocks


@pytest.fixture
def streamed(monkeypatch):
    """Call a function as if its log were too large for memory."""

    def call(function, *arguments, rows=400, **options):
        with monkeypatch.context() as patch:
            patch.setattr(opening, "ROWS_IN_MEMORY", 0)
            patch.setattr(parts, "BATCH_ROWS", rows)
            patch.setattr(blocks, "FIRST_BLOCK_BYTES", 2000)
            patch.setattr(blocks, "BLOCK_BYTES", 9000)
            return function(*arguments, **options)

    return call


@pytest.fixture
def agrees(streamed):
    def check(source, *method, rows=400, **options):
        found = streamed(ft.fit, source, *method, rows=rows, **options)
        assert not isinstance(found.log, ft.Episodes)
        assert_same(found, ft.fit(source, *method, **options))

    return check


def saved(frame, folder, name="log.parquet"):
    path = folder / name
    frame.write_csv(path) if name.endswith(".csv") else frame.write_parquet(path, row_group_size=300)
    return path


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("reading", READINGS)
def test_a_streamed_log_gives_what_memory_gives(order, reading, tmp_path, agrees):
    agrees(saved(events(order), tmp_path), **READINGS[reading])


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("method", ["mc", "mc-first", "ce", "tdc", "td"])
def test_methods_agree_on_a_csv(order, method, tmp_path, agrees):
    agrees(saved(events(order), tmp_path, "log.csv"), method, discount=0.9, **READINGS["rewards"])


@pytest.mark.parametrize("rows", [3, 50, 10_000])
@pytest.mark.parametrize("order", ["episode", "shuffled"])
def test_any_size_of_batch(order, rows, tmp_path, agrees):
    agrees(saved(events(order, episodes=15), tmp_path), rows=rows, **READINGS["rewards"])


@pytest.mark.parametrize("order", ORDERS)
def test_episodes_may_span_files(order, tmp_path, agrees):
    for at, part in enumerate(events(order).iter_slices(701)):
        saved(part, tmp_path, f"part{at}.{'csv' if at % 2 else 'parquet'}")
    agrees(str(tmp_path / "part*"), **READINGS["rewards"])
    agrees(str(tmp_path / "part*"), ids_per_file=True, **READINGS["rewards"])


def test_an_id_that_comes_back_much_later_is_one_episode(tmp_path, agrees):
    frame = events("episode")
    late = frame.head(1).with_columns(episode=" " + pl.col("episode"), time=frame["time"].max())
    agrees(saved(pl.concat([frame, late]), tmp_path), **READINGS["rewards"])


def test_a_bucket_that_is_too_large_is_dealt_again(tmp_path, monkeypatch, streamed, agrees):
    monkeypatch.setattr(spilling, "_MOST_BUCKETS", 2)
    path = saved(events("shuffled"), tmp_path)
    agrees(path, **READINGS["time-until"])
    sizes = [len(rows) for rows in streamed(opening.open_log, path).row_batches()]
    assert len(sizes) > 2 and max(sizes) <= 600


def test_episode_order_needs_no_disk_unless_there_are_too_many_episodes(tmp_path, monkeypatch, streamed, agrees):
    path = saved(events("episode"), tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    agrees(path)
    monkeypatch.setattr(runs, "_MOST_EPISODES", 100)
    with pytest.raises(ft.InputError, match="TMPDIR"):
        streamed(ft.fit, path)


def test_ids_that_restart_are_refused_in_a_spilled_log(tmp_path, streamed, agrees):
    first, second = tmp_path / "a.csv", tmp_path / "b.csv"
    first.write_text("episode,state,reward\n1,A,0\n2,B,1\n1,A,0\n3,A,1\n")
    second.write_text("episode,state,reward\n3,C,0\n4,D,5\n")
    agrees([first, second], rows=1)
    second.write_text("episode,state,reward\n4,D,5\n3,C,0\n")
    with pytest.raises(ft.InputError, match="--ids-per-file"):
        streamed(ft.fit, [first, second], rows=1)


def test_logs_without_ids(tmp_path, agrees):
    frame = events("episode").select(
        "state",
        "reward",
        next_state=pl.col("state").shift(-1).over("episode"),
        terminated=pl.col("episode").is_last_distinct(),
    )
    agrees(saved(frame, tmp_path))
    paths = (
        events("episode").group_by("episode", maintain_order=True).agg(pl.col("state").str.join(" > "), won=pl.len())
    )
    agrees(saved(paths.select("state", "won", lost=3), tmp_path), path="state", won="won", lost="lost")


def test_the_order_of_day_and_month_is_that_of_the_whole_log(tmp_path, agrees):
    frame = events("time").with_columns(pl.col("time").dt.strftime("%d/%m/%Y %H:%M"))
    agrees(saved(frame, tmp_path, "log.csv"), time_until="s0")


def test_errors_name_the_true_row(tmp_path, streamed):
    frame = events("shuffled")
    frame[1234, "reward"] = np.inf
    with pytest.raises(ft.InputError, match=r"log\.csv, row 1236"):
        streamed(ft.fit, saved(frame, tmp_path, "log.csv"))
    with pytest.raises(ft.InputError, match="s10"):
        streamed(ft.fit, saved(events("time"), tmp_path), reaches="s10")


@pytest.mark.parametrize("order", ORDERS)
def test_predict_and_save(order, tmp_path, streamed):
    path = saved(events(order), tmp_path)
    whole = ft.fit(path, **READINGS["rewards"])
    assert_frame_equal(streamed(whole.predict, path), whole.predict(path))
    streamed(ft.fit, path, **READINGS["rewards"]).save(tmp_path / "model")
    assert_frame_equal(ft.load(tmp_path / "model").table, whole.table)


def test_a_log_that_grows_between_passes_is_refused(tmp_path, streamed):
    log = streamed(opening.open_log, saved(events("episode"), tmp_path, "log.csv"))
    assert log.fold(len) == 300
    saved(events("episode", episodes=301), tmp_path, "log.csv")
    with pytest.raises(ft.InputError, match="changed"):
        log.fold(len)


def test_progress_is_reported(tmp_path, streamed):
    heard = []
    token = progress.listener.set(lambda *report: heard.append(report))
    streamed(ft.fit, saved(events("time"), tmp_path), "mc", intervals=False)
    progress.listener.reset(token)
    done = [done for stage, done, _ in heard if stage == "Reading"]
    assert len(done) > 3 and done == sorted(done)


_SPILL_AND_WAIT = """
import sys, time
from foretell.reading.streaming import opening
opening.ROWS_IN_MEMORY = 0
log = opening.open_log(sys.argv[1])
print("spilled", flush=True)
time.sleep(60)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="open files are looked up in /proc")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_temporary_file(ending, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    command = [sys.executable, "-c", _SPILL_AND_WAIT, saved(events("shuffled"), tmp_path)]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"spilled\n"
        assert any(str(scratch) in os.path.realpath(file) for file in os.scandir(f"/proc/{process.pid}/fd"))
        process.send_signal(ending)
    assert not list(scratch.iterdir())
