"""Measurements with their sampling error, and what they say of a claim.

A measurement is an array whose last axis holds one entry per run. Methods see the same runs, so the difference of two
such arrays is a paired comparison.
"""

from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from foretell.kernels.compiling import Floats, Offsets

ROUNDING = 1e-10


class Verdict(StrEnum):
    HELD = "held"
    FAILED = "failed"
    UNCLEAR = "unclear"


class Claim(NamedTuple):
    """What a paper says, what was measured, and whether the two agree."""

    statement: str
    measured: str
    verdict: Verdict


class Answer(NamedTuple):
    """A question that a paper leaves open, what was measured, and what follows from it."""

    question: str
    measured: list[str]
    conclusion: str


def std_error(runs: Floats) -> Any:
    """The standard error of the mean over runs."""
    return runs.std(axis=-1, ddof=1) / np.sqrt(runs.shape[-1])


def margin(runs: Floats, level: float = 0.95) -> Any:
    """Half the width of Student's interval for the mean."""
    return stdtrit(runs.shape[-1] - 1, (1 + level) / 2) * std_error(runs)


def root_of_mean(squares: Floats) -> Floats:
    """Stand-ins for the runs whose mean is √(mean of squares), and whose spread gives its error by the delta method."""
    root = np.sqrt(squares.mean(axis=-1, keepdims=True))
    return np.asarray((root + np.divide(squares, root, out=np.zeros_like(squares), where=root > 0)) / 2)


def at_best_alpha(errors: Floats) -> tuple[Offsets, Floats]:
    """From errors by λ, α and run: for each λ, which α has the least mean error, and its error on each run."""
    best = errors.mean(axis=-1).argmin(axis=-1)
    return best, errors[np.arange(len(errors)), best]


def is_positive(runs: Floats) -> Verdict:
    """Whether the mean is above 0, or all of the means, beyond sampling error."""
    mean, doubt = runs.mean(axis=-1), margin(runs)
    if np.all(mean > doubt):
        return Verdict.HELD
    return Verdict.FAILED if np.any(mean < -doubt) else Verdict.UNCLEAR


def whether(true: Any) -> Verdict:
    """The verdict on what is not subject to sampling error, or has allowed for it already."""
    return Verdict.HELD if true else Verdict.FAILED


def shown(runs: Floats, signed: bool = False) -> str:
    """A mean with its standard error."""
    error = std_error(runs)
    digits = 4 if error >= 1e-4 else 6
    return f"{runs.mean():{'+' if signed else ''}.{digits}f} ± {error:.{digits}f}"


def lower(statement: str, low: dict[str, Floats], high: dict[str, Floats]) -> Claim:
    """The claim that every error in `low` is below every error in `high`. It quotes the closest pair."""
    pairs = [(first, second) for first in low for second in high]
    gaps = np.array([high[second] - low[first] for first, second in pairs])
    closest = gaps.mean(axis=-1).argmin()
    first, second = pairs[closest]
    measured = (
        f"{first} {low[first].mean():.4f}, {second} {high[second].mean():.4f}: "
        f"a gap of {shown(gaps[closest], signed=True)}{' in the closest pair' if len(pairs) > 1 else ''}"
    )
    return Claim(statement, measured, is_positive(gaps))


def identical(statement: str, largest_gap: float) -> Claim:
    """The claim that two methods give the same estimates."""
    return Claim(statement, f"the largest difference is {largest_gap:.1e}", whether(largest_gap < ROUNDING))


def rms_error(estimates: Floats, truth: Floats) -> Floats:
    """The root of the mean squared error over the last axis; infinite where the estimates diverged."""
    with np.errstate(all="ignore"):
        errors = estimates - truth
        root: Floats = np.sqrt(np.einsum("...i,...i", errors, errors) / len(truth))
    return np.where(np.isnan(root), np.inf, root)
