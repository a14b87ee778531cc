import numpy as np
import pytest
from learners.drawn import close

import foretell as ft
from foretell.evaluation import sweep as sweeping
from foretell.evaluation.curves import Runs

GRID = {"alpha": [0.1, 0.3, "1/n"], "lambda_": [0, 0.8], "runs": 30, "seed": 4}


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("td", {"alpha": 0.2, "lambda_": 0.7}),
        ("td", {"update": "batch", "lambda_": 0.7}),
        ("hl", {"lambda_": 0.99}),
        *((method, {}) for method in ("btd", "hl", "tdc", "tdc-plus", "mc", "mc-first", "ce")),
    ],
)
def test_curves_equal_a_fit_of_each_run_at_each_checkpoint(method, options):
    log = ft.tasks.random_cyclic(12, seed=1).sample(3 * 8, seed=2)
    curves = Runs.deal(log, 3).curves(method, [1, 3, 8], discount=0.95, **options)
    for (k, count), run in ((mark, run) for mark in enumerate([1, 3, 8]) for run in range(3)):
        alone = ft.fit(log.take(8 * run + np.arange(count)), method, discount=0.95, **options)
        np.testing.assert_allclose(curves[k, run], alone.values.value, atol=1e-9)


def test_runs_of_different_tasks():
    logs = [ft.tasks.pyramid(height, seed=height).sample(5, seed=0) for height in (3, 5)]
    curves = Runs.gather(logs).curves("td-nn", [0, 5], unvisited=0.5)
    assert (curves[0] == 0.5).all()
    for values, log in zip(curves[1], logs, strict=True):
        assert values[: len(log.labels)] == close(np.nan_to_num(ft.fit(log, "td-nn").values.value, nan=0.5))


def test_the_errors_of_a_task_with_no_chance_in_it():
    task = ft.tasks.from_matrix([[0, 1], [0, 0]], [0, 1])
    (row,) = ft.sweep(task, "td", alpha=[0.5], lambda_=0, episodes=2, runs=3).to_dicts()
    # The values go (0, 1/2), then (1/4, 3/4), and are truly (1, 1).
    first, last = np.sqrt((1 + 1 / 4) / 2), np.sqrt((9 / 16 + 1 / 16) / 2)
    errors = {"rmse": (first + last) / 2, "std_error": 0, "final_rmse": last, "final_std_error": 0}
    assert row == close({"alpha": 0.5, "lambda": 0, **errors})


@pytest.mark.parametrize(("method", "options"), [("td", {}), ("td", {"trace": "replacing"}), ("true-online", {})])
def test_step_sizes_learnt_side_by_side_equal_those_learnt_alone(method, options):
    task, options = ft.tasks.random_walk(15), {"initial": 0.5, "discount": 0.99, **options}
    table = ft.sweep(task, method, alpha=np.linspace(0, 0.2, 35), lambda_=[0, 0.6, 1], episodes=4, runs=5, **options)
    ((_, seed),) = sweeping.blocks(task, 4, 5, seed=0)
    runs = Runs.deal(task.sample(4 * 5, seed), 5)
    for alpha, lambda_, rmse in table["alpha", "lambda", "rmse"].rows():
        values = runs.curves(method, range(1, 5), alpha=alpha, lambda_=lambda_, unvisited=0.5, **options)
        assert rmse == close(np.sqrt(((values - task.values_at(0.99)) ** 2).mean(axis=-1)).mean())


def test_threads_change_nothing_and_the_seed_does(monkeypatch):
    monkeypatch.setattr(sweeping, "_BLOCK", 1000)
    task = ft.tasks.random_walk(5)
    table = ft.sweep(task, "td", threads=1, **GRID)
    assert all(table.equals(ft.sweep(task, "td", threads=threads, **GRID)) for threads in (2, 5, 64))
    assert not table.equals(ft.sweep(task, "td", **GRID | {"seed": 5}))


def test_a_cluster_changes_nothing():
    distributed = pytest.importorskip("distributed")
    task = ft.tasks.random_walk(5)
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        distributed.LocalCluster(n_workers=2, processes=False, protocol="tcp://", **loopback) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert ft.sweep(task, "td", client=client, **GRID).equals(ft.sweep(task, "td", **GRID))


def test_divergence_spoils_only_its_own_row():
    table = ft.sweep(ft.tasks.random_walk(19), "td", alpha=[0.01, 50], lambda_=1, episodes=50, runs=5)
    assert table["rmse"][0] < 1
    assert table.row(1)[2:4] == (np.inf, None)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"alpha": []}, "empty"), ({"alpha": [0.1, -1]}, "alpha"), ({"lamda": [0]}, "lambda"), ({"runs": 0}, "runs")],
)
def test_bad_sweeps(options, words):
    with pytest.raises(ft.InputError, match=words):
        ft.sweep(ft.tasks.random_walk(5), "td", **options)
