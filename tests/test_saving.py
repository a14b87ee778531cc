import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from logs.inline import csv
from polars.testing import assert_frame_equal

import foretell as ft
from foretell.methods import chains, ordered

SAVED = Path(__file__).with_name("saved")


@pytest.fixture(scope="module")
def frame():
    log = ft.tasks.boyan().sample(60, seed=0)
    episode = np.repeat(np.arange(60), log.lengths)
    return pl.DataFrame({"episode": episode, "state": log.states, "reward": log.rewards, "done": episode % 5 > 0})


@pytest.fixture
def model(frame, tmp_path):
    ft.fit(frame, finished="done").save(path := tmp_path / "model")
    return path


@pytest.mark.parametrize("method", [row.name for row in (*chains.METHODS, *ordered.METHODS)])
def test_a_loaded_model_gives_the_same_table_and_predictions(method, frame, tmp_path):
    estimate = ft.fit(frame, method, finished="done", discount=0.9)
    estimate.save(tmp_path / "first")
    ft.load(tmp_path / "first").save(tmp_path / "second")
    loaded = ft.load(tmp_path / "second")
    assert_frame_equal(loaded.table, estimate.table, check_exact=True)
    assert_frame_equal(loaded.predict(frame), estimate.predict(frame), check_exact=True)
    assert loaded.summary == estimate.summary


def test_states_that_are_python_objects_come_back(tmp_path):
    ft.fit(ft.Episodes.from_lists([([(0, "a"), 7, "7"], [1, 2, 4])])).save(tmp_path / "model")
    loaded = ft.load(tmp_path / "model")
    assert [loaded[0, "a"], loaded[7], loaded["7"]] == [7, 6, 4]


def test_a_newer_version_is_refused(model, tmp_path):
    with zipfile.ZipFile(model) as old, zipfile.ZipFile(tmp_path / "newer", "w") as new:
        new.writestr("model.json", json.dumps(json.loads(old.read("model.json")) | {"version": 2}))
    with pytest.raises(ft.InputError, match="newer foretell"):
        ft.load(tmp_path / "newer")


def test_a_damaged_file_is_refused_or_reads_the_same(model):
    whole, table = model.read_bytes(), ft.load(model).table
    rng, refused = np.random.default_rng(0), 0
    for trial in range(150):
        at = int(rng.integers(len(whole)))
        model.write_bytes(whole[:at] if trial % 5 == 0 else whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            assert_frame_equal(ft.load(model).table, table, check_exact=True)
        except ft.InputError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    ("mishap", "status"),
    [
        ("import os; os.fsync = lambda _: os.kill(os.getpid(), 9)", -9),
        ("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))", 1),
    ],
    ids=["killed", "disk full"],
)
def test_a_failed_save_leaves_the_old_model_whole(model, mishap, status):
    before = model.read_bytes()
    code = (
        f"import foretell as ft; new = ft.fit(ft.Episodes.from_lists([('A', 1)])); {mishap}; new.save({str(model)!r})"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.returncode == status
    assert model.read_bytes() == before
    if status == 1:
        assert "Nothing was changed" in run.stderr
        assert list(model.parent.iterdir()) == [model]


def test_a_version_1_estimate_opens_and_takes_new_rows():
    """It was fitted to the first 300 rows."""
    old = ft.load(SAVED / "estimate-1.foretell")
    assert old["pricing"] == 0.2203760073959949
    assert old.table.filter(page="pricing")["visits"].item() == 31
    whole = ft.fit(SAVED / "funnel.csv", episode="user", state="page", reaches="paid", ends="left")
    assert_frame_equal(old.update(SAVED / "funnel.csv").table, whole.table, rel_tol=1e-9, abs_tol=1e-9)


def test_the_hashes_are_those_of_version_1(tmp_path):
    log = csv("episode,step,state,reward,done,arm é,0,A,-0.0,,x é,1,B,2.5,true,x 7,0,A,,false,y")
    ft.fit(log, finished="done", by="arm").save(tmp_path / "model")
    ledger = ft.load(tmp_path / "model").ledger
    assert ledger.digests == (12121281582527145749,)
    assert ledger.settled.rows() == [(7936488146098753722, 3107206298740265548, None, [822888062, 491696578])]
    assert ledger.rows.select("key", "check").rows() == [(13302734068903788416, 2413270459596406249)]


def test_a_version_1_model_of_features_opens():
    rows = pl.DataFrame({"page": ["trial", "blog"], "hour": [3, 20]})
    predicted = ft.load(SAVED / "features-1.foretell").predict(rows)["value"]
    assert predicted.to_list() == pytest.approx([0.303106237032202, 0.03870685099749762])
