"""Could a published figure have come from an experiment like ours?"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from foretell.kernels.compiling import Floats
from foretell.papers.sutton_1988 import published
from foretell.papers.sutton_1988.experiments import ALPHAS, SetErrors, at_published_lambdas

LEVEL = 0.95
# Beyond this step size a few sets dominate the mean, and its standard error says little.
STEADY_ALPHA = 0.3


class Agreement(NamedTuple):
    """How far published points lie from ours."""

    gap: float
    """The mean of published less simulated."""
    worst: float
    """The largest difference at any point, in standard errors of the two means and the reading together."""
    fits: bool

    def __str__(self) -> str:
        return f"published less simulated is {self.gap:+.3f} on average, and at worst {self.worst:.1f} standard errors"


def agreement(errors: Floats, points: Floats) -> Agreement:
    """Compare errors by point and set with published means, allowing for the number of points (Bonferroni)."""
    sets = errors.shape[-1]
    gaps = points - errors.mean(axis=-1)
    sampling = errors.std(axis=-1, ddof=1) * np.sqrt(1 / sets + 1 / published.SETS)
    worst = float(np.abs(gaps / np.hypot(sampling, published.READING_ERROR)).max())
    return Agreement(float(gaps.mean()), worst, worst <= stdtrit(sets - 1, 1 - (1 - LEVEL) / (2 * len(points))))


def by_figure(results: SetErrors, walks: int) -> dict[int, Agreement]:
    """The agreement of each published figure with training sets of so many walks."""
    steady = [
        (results.figure_4(walks, lambda_)[ALPHAS.index(step / 10)], error)
        for lambda_, errors in published.FIGURE_4.items()
        for step, error in enumerate(errors)
        if 0 < step / 10 <= STEADY_ALPHA
    ]
    return {
        3: agreement(results.figure_3(walks), published.FIGURE_3),
        4: agreement(*map(np.array, zip(*steady, strict=True))),
        5: agreement(at_published_lambdas(results.figure_5(walks)[1]), published.FIGURE_5),
    }
