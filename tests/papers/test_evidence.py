import numpy as np
import pytest

from foretell.papers.evidence import Verdict, identical, is_positive, lower, rms_error, root_of_mean, std_error
from foretell.papers.sutton_1988.agreement import agreement


@pytest.mark.parametrize("runs", [2, 5, 50])
def test_noise_gets_a_verdict_one_time_in_twenty(runs):
    noise = np.random.default_rng(0).normal(size=(2000, runs))
    assert np.mean([is_positive(each) != Verdict.UNCLEAR for each in noise]) == pytest.approx(0.05, abs=0.02)


def test_a_paired_comparison_sees_through_shared_noise():
    random = np.random.default_rng(0)
    first = random.normal(size=30)
    second = first + random.normal(0.01, 0.001, 30)
    assert lower("", {"a": first}, {"b": second}).verdict == Verdict.HELD
    assert lower("", {"b": second}, {"a": first}).verdict == Verdict.FAILED
    assert lower("", {"a": first, "c": second + 1}, {"b": second}).verdict == Verdict.FAILED


def test_an_identity_can_fail():
    assert [identical("", gap).verdict for gap in (1e-15, 1e-6, np.nan)] == ["held", "failed", "failed"]


def test_the_standard_error_of_a_root_is_its_spread_over_repeats():
    squares = np.random.default_rng(0).exponential(size=(4000, 200))
    stand_ins, roots = root_of_mean(squares), np.sqrt(squares.mean(axis=1))
    np.testing.assert_allclose(stand_ins.mean(axis=1), roots)
    assert std_error(stand_ins).mean() == pytest.approx(roots.std(), rel=0.05)


def test_a_diverged_run_has_an_infinite_error():
    estimates = np.array([[3.0, -3.0], [np.nan, 0], [1e300, 0]])
    assert rms_error(estimates, np.zeros(2)).tolist() == [3, np.inf, np.inf]


@pytest.mark.parametrize(("shift", "share"), [(0, 0.95), (0.05, 0)])
def test_means_of_100_sets_agree_unless_shifted(shift, share):
    random = np.random.default_rng(0)
    fits = [
        agreement(random.normal(0, 0.1, (7, 300)), random.normal(shift, 0.1, (7, 100)).mean(axis=1)).fits
        for _ in range(500)
    ]
    assert np.mean(fits) == pytest.approx(share, abs=0.04)
