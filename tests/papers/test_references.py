"""The figures against an independent simulation of each experiment."""

from functools import cache

import numpy as np
import polars as pl
import pytest

from foretell.papers.catalogue import experiment
from foretell.papers.evidence import Verdict

RUNS = {"sutton-singh-1994": 150, "sutton-1988": 1000, "sutton-barto": 300}
UNBIASED = ("mc", "td-1n", "td-nn", "tdc", "ce")
LAMBDAS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)


@cache
def reproduced(paper):
    return experiment(paper, RUNS[paper], seed=0)()


def assert_near(rows, reference):
    """Within 3.5 standard errors and the last digit. The reference is taken to be as noisy as our own runs."""
    assert len(rows) == len(reference)
    allowed = 3.5 * np.sqrt(2) * rows["std_error"].to_numpy() + 0.0005
    np.testing.assert_array_less(np.abs(rows["rmse"].to_numpy() - reference), allowed)


def verdicts(paper, words):
    found = {claim.verdict for claim in reproduced(paper).claims if words in claim.statement}
    assert found, words
    return found


@pytest.mark.parametrize(
    ("figure", "trial", "reference"),
    [
        ("figure-2", 10, [0.130, 0.123, 0.117, 0.116, 0.103]),
        ("figure-2", 100, [0.0517, 0.0509, 0.0411, 0.0348, 0.0311]),
        ("figure-2", 1000, [0.0159, 0.0202, 0.0134, 0.0097, 0.0095]),
        ("figure-3", 50, [0.109, 0.129, 0.100, 0.0946, 0.0915]),
        ("figure-3", 200, [0.0568, 0.0751, 0.0509, 0.0470, 0.0464]),
    ],
)
def test_sutton_and_singh(figure, trial, reference):
    table = reproduced("sutton-singh-1994").tables[figure]
    assert_near(pl.concat(table.filter(method=method, trial=trial) for method in UNBIASED), reference)


@pytest.mark.parametrize(
    ("figure", "walks", "reference"),
    [
        ("figure-3", 5, [0.179, 0.180, 0.181, 0.184, 0.192, 0.213, 0.244]),
        ("figure-3", 10, [0.120, 0.120, 0.121, 0.124, 0.129, 0.146, 0.175]),
        ("figure-5", 5, [0.118, 0.112, 0.109, 0.115, 0.132, 0.170, 0.206]),
        ("figure-5", 10, [0.090, 0.088, 0.088, 0.095, 0.107, 0.140, 0.181]),
    ],
)
def test_sutton(figure, walks, reference):
    table = reproduced("sutton-1988").tables[figure]
    assert_near(table.filter(pl.col("lambda").is_in([float(each) for each in LAMBDAS]), walks=walks), reference)


@pytest.mark.parametrize(
    ("method", "lambda_", "error", "alpha"),
    [
        ("td-accumulating", 0, 0.346, 0.82),
        ("td-accumulating", 0.8, 0.264, 0.32),
        ("td-accumulating", 1, 0.498, 0.02),
        ("true-online", 0.8, 0.256, 0.4),
        ("true-online", 1, 0.484, 0.02),
    ],
)
def test_the_19_state_walk(method, lambda_, error, alpha):
    sweep = reproduced("sutton-barto").tables["sweep"]
    best = sweep.filter(pl.col("lambda") == lambda_, method=method).drop_nulls().sort("rmse").head(1)
    assert_near(best, [error])
    assert best["alpha"].item() == pytest.approx(alpha, abs=0.05)


def test_the_batch_methods():
    assert_near(reproduced("sutton-barto").tables["batch"].filter(episode=100), [0.037, 0.055])


def test_the_orderings_and_identities_of_1994_hold():
    for words in ("equals", "lowest", "highest", "TDC beat MC", "worse than MC"):
        assert verdicts("sutton-singh-1994", words) == {Verdict.HELD}


def test_the_figures_of_1988_fit_five_walks_and_not_ten():
    for figure in (3, 4, 5):
        assert verdicts("sutton-1988", f"10 walks, Figure {figure}: the published") == {Verdict.FAILED}
        assert verdicts("sutton-1988", f"5 walks, Figure {figure}: the published") == {Verdict.HELD}
    guesses, sizes, _ = reproduced("sutton-1988").answers
    assert guesses.conclusion.startswith("No.")
    assert "The closest is 5," in sizes.conclusion
