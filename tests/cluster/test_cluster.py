import os
import socket
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest
from logs.events import ORDERS, READINGS, assert_same, events
from polars.testing import assert_frame_equal

import foretell as ft
from foretell.cluster import connection
from foretell.cluster.log import cluster_log
from foretell.methods.catalogue import fit_log
from foretell.reading.streaming import parts

distributed = pytest.importorskip("distributed")
dask_frames = pytest.importorskip("dask.dataframe")
pytestmark = pytest.mark.xdist_group("cluster")


def local_cluster(workers):
    return distributed.LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )


@pytest.fixture(scope="module")
def client():
    """A real scheduler and two worker processes."""
    with local_cluster(2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(parts, "BATCH_ROWS", 700)


def in_files(frame, folder, rows=901):
    for at, part in enumerate(frame.iter_slices(rows)):
        part.write_csv(folder / f"part{at}.csv") if at % 2 else part.write_parquet(folder / f"part{at}.parquet")
    return str(folder / "part*")


@pytest.mark.parametrize(("order", "reading"), list(zip(ORDERS * 2, READINGS, strict=False)))
def test_a_cluster_gives_what_memory_gives(order, reading, client, tmp_path):
    files = in_files(events(order), tmp_path)
    assert_same(ft.fit(files, client=client, **READINGS[reading]), ft.fit(files, **READINGS[reading]))


@pytest.mark.parametrize("partitions", [1, 2, 7])
def test_dask_frames_in_any_number_of_partitions(partitions, client):
    frame = events("shuffled").to_pandas()
    expected = ft.fit(frame, **READINGS["rewards"])
    spread = dask_frames.from_pandas(frame, npartitions=partitions)
    assert_same(ft.fit(spread, client=client, **READINGS["rewards"]), expected)
    assert_same(ft.fit(spread, **READINGS["rewards"]), expected)


def test_file_order_survives_the_shuffle(client, tmp_path):
    events("time").drop("time").write_parquet(path := tmp_path / "log.parquet")
    assert_same(ft.fit(path, "ce", client=client, discount=0.5), ft.fit(path, "ce", discount=0.5))


def test_logs_without_ids(client, tmp_path):
    frame = events("episode").select("state", "reward", terminated=pl.col("episode").is_last_distinct())
    files = in_files(frame, tmp_path)
    assert_same(ft.fit(files, client=client), ft.fit(files))
    files = in_files(events("episode").select("state", "team", outcome="done"), tmp_path)
    assert_same(ft.fit(files, client=client, panel=["state", "team"]), ft.fit(files, panel=["state", "team"]))


def test_an_address_is_dialled_again_for_saving(client, tmp_path):
    files = in_files(events("time"), tmp_path)
    estimate = ft.fit(files, client=client.scheduler.address)
    estimate.save(tmp_path / "model")
    assert_frame_equal(ft.load(tmp_path / "model").table, ft.fit(files).table)


def test_a_model_fitted_on_a_cluster_takes_new_rows(client, tmp_path):
    frame = events("time")
    ft.fit(in_files(frame[:1500], tmp_path), client=client).save(tmp_path / "model")
    assert_frame_equal(ft.load(tmp_path / "model").update(frame[1400:]).table, ft.fit(frame).table)


def test_bad_input_on_a_worker_names_its_row(client, tmp_path):
    frame = events("time")
    frame[2000, "state"] = None
    frame.write_parquet(path := tmp_path / "log.parquet")
    with pytest.raises(ft.InputError, match=r'row 2001: column "state" is empty'):
        ft.fit(path, client=client)
    with pytest.raises(ft.InputError, match="no rows for which"):
        ft.fit(path, client=client, where="size > 10")


def test_ordered_methods_are_refused(client):
    with pytest.raises(ft.InputError, match="order of the episodes"):
        ft.fit(events("time"), "td", client=client)


def test_a_worker_killed_mid_run_changes_nothing(client, tmp_path):
    files, marker = in_files(events("shuffled"), tmp_path), str(tmp_path / "killed")

    @dataclass
    class Fatal:
        """The first worker to sum a batch dies, with the dealt rows that it holds."""

        summarise: object

        def __call__(self, episodes):
            try:
                Path(marker).touch(exist_ok=False)
            except FileExistsError:
                return self.summarise(episodes)
            os._exit(1)

    @dataclass
    class Sabotaged:
        log: object

        @property
        def origin(self):
            return self.log.origin

        def fold(self, summarise):
            return self.log.fold(Fatal(summarise))

    expected = ft.fit(files)
    with cluster_log(files, client) as log:
        found = ft.Estimate(fit_log(Sabotaged(log), "auto", expected.settings), log.origin, "auto", expected.settings)
    assert Path(marker).exists()
    assert_same(found, expected)


def test_an_unreachable_scheduler_and_one_without_workers(monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE", 1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ft.InputError, match="Cannot reach a Dask scheduler"):
            ft.fit(events("time"), client=f"tcp://127.0.0.1:{unused.getsockname()[1]}")
    with local_cluster(0) as cluster, pytest.raises(ft.InputError, match="dask worker"):
        ft.fit(events("time"), client=cluster.scheduler_address)
