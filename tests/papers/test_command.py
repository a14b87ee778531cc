import numpy as np
import polars as pl
import pytest
from matplotlib.image import imread
from typer.testing import CliRunner

import foretell as ft
from foretell.cli.main import app
from foretell.papers.batches import over_runs
from foretell.papers.catalogue import experiment
from foretell.tasks.named import named_task

CURVES = ["method", "trial", "rmse", "std_error"]
SETS = ["walks", "lambda", "alpha", "rmse", "std_error"]


def reproduce(*words):
    result = CliRunner().invoke(app, ["reproduce", *map(str, words)])
    if result.exception:
        raise result.exception
    return result.stdout


@pytest.mark.parametrize(
    ("paper", "columns", "questions"),
    [
        ("sutton-singh-1994", {"figure-2": CURVES, "figure-3": CURVES}, 3),
        ("sutton-1988", {"figure-3": SETS, "figure-4": SETS, "figure-5": SETS}, 3),
        ("sutton-barto", {"sweep": ["method", "lambda", "alpha", "rmse", "std_error"]}, 0),
    ],
)
@pytest.mark.filterwarnings("error")
def test_the_fewest_runs_give_every_file_claim_and_answer(tmp_path, paper, columns, questions):
    folder = tmp_path / "new" / "folder"
    printed = reproduce(paper, "--out", folder, "--runs", 2)
    for stem, expected in columns.items():
        assert pl.read_csv(folder / f"{stem}.csv").columns == expected
        assert imread(folder / f"{stem}.png").std() > 0
    assert all(picture.with_suffix(".csv").exists() for picture in folder.glob("*.png"))
    assert "\nunclear " in printed
    assert "nan" not in printed
    assert printed.count("\nAnswer: ") == questions


def test_the_seed_decides_the_runs_and_the_number_of_threads_does_not(monkeypatch):
    def drawn(seed, threads):
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        return over_runs(lambda runs, random: {"x": random.random(runs)}, 50, 3, np.random.default_rng(seed))["x"]

    first = drawn(1, "1")
    assert len(set(first)) == 50
    assert np.array_equal(first, drawn(1, "3"))
    assert not np.array_equal(first, drawn(2, "1"))


def test_the_drawn_pyramid_can_be_simulated_from_its_table(tmp_path):
    experiment("sutton-singh-1994", 2, 0)().tables["figure-1"].write_csv(tmp_path / "pyramid.csv")
    values = named_task(str(tmp_path / "pyramid.csv"), {}).values
    assert values[-12:-1] == pytest.approx([tenths / 10 for tenths in range(11)])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["sutton-88"], 'Did you mean "sutton-1988"'),
        (["sutton-1988", "--runs", 1], "--runs must be a whole number from 2"),
        (["sutton-1988", "--runs", 10**9], "to 20,000"),
        (["sutton-1988", "--seed", -1], "seed must be"),
        (["sutton-1988", "--out", "taken"], "Cannot make the folder"),
    ],
)
def test_bad_options_are_refused_before_anything_is_made(tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").touch()
    with pytest.raises(ft.InputError, match=message):
        reproduce(*words)
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
