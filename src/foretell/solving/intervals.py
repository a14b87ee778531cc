"""Intervals that lean away from a bound and never cross it."""

import numpy as np
from scipy.special import stdtrit

from foretell.kernels.compiling import Floats
from foretell.solving.census import Extremes
from foretell.solving.chains import Solution
from foretell.solving.noise import Bounds


def critical_values(level: float, freedom: Floats) -> Floats:
    """Student's two-sided quantile for each number of degrees of freedom, rounded down."""
    whole = np.maximum(freedom + 1e-6, 1).astype(np.int64)
    return np.asarray(stdtrit(np.arange(1, whole.max(initial=1) + 1), (1 + level) / 2)[whole - 1])


def score_interval(values: Floats, dispersion: Floats, critical: Floats, bounds: Bounds) -> tuple[Floats, Floats]:
    """Every μ with (value − μ)² ≤ critical² · dispersion · room(μ). For a chance this is Wilson's interval."""
    lower, upper = bounds
    k = critical**2 * dispersion
    below, above = np.maximum(values - lower, 0), np.maximum(upper - values, 0)
    # room(value + d) = space + slope·d − bend·d²
    if np.isfinite(bounds).all():
        space, slope, bend = below * above, above - below, 1.0
    else:
        side = float(np.isfinite(lower)) - float(np.isfinite(upper))
        space = np.minimum(below, above) if side else np.ones_like(values)
        slope, bend = np.full_like(values, side), 0.0
    middle = k * slope / (2 + 2 * k * bend)
    half = np.sqrt(middle**2 + k * space / (1 + k * bend))
    return values + (middle - half), values + (middle + half)


def doubt_from_cuts(solution: Solution, extremes: Extremes) -> tuple[Floats, Floats]:
    """How far each value would fall and rise if the visits that were cut off had gone as badly or as well as any."""
    value = solution.value
    if not solution.lost.any():
        return np.zeros_like(value), np.zeros_like(value)
    worst, best = min(extremes.least_return, value.min()), max(extremes.greatest_return, value.max())
    at_stake = solution.visits * solution.lost
    fall, rise = solution.system.spread(np.column_stack([at_stake * (value - worst), at_stake * (best - value)])).T
    return np.minimum(fall, value - worst), np.minimum(rise, best - value)
