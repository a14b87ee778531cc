"""Intervals that lean away from a bound and never cross it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from foretell.kernels.compiling import Floats
from foretell.solving.census import Extremes
from foretell.solving.chains import Solution
from foretell.solving.noise import Bounds, Noise, room


class Doubt(NamedTuple):
    """All that an interval allows for, by state."""

    downward: Floats
    """The dispersion (see `Noise`) that sets the lower end."""
    upward: Floats
    freedom: Floats
    fall: Floats
    """How far the value would fall if the visits that were cut off had gone as badly as any."""
    rise: Floats

    @classmethod
    def of(cls, solution: Solution, noise: Noise, extremes: Extremes) -> Doubt:
        value = solution.value
        fall = rise = np.zeros_like(value)
        if solution.lost.any():
            worst, best = min(extremes.least_return, value.min()), max(extremes.greatest_return, value.max())
            gaps = np.column_stack([value - worst, best - value])
            fall, rise = np.minimum(solution.system.spread(gaps * (solution.visits * solution.lost)[:, None]), gaps).T
        return cls(noise.dispersion, noise.dispersion, noise.freedom, fall, rise)

    def error_bars(self, values: Floats, level: float, bounds: Bounds) -> tuple[Floats, Floats, Floats]:
        """The low and high ends, and the standard error."""
        critical = critical_values(level, self.freedom) ** 2
        low = values + _score_limits(values, critical * self.downward, bounds)[0] - self.fall
        high = values + _score_limits(values, critical * self.upward, bounds)[1] + self.rise
        down, up = _score_limits(values, (self.downward + self.upward) / 2, bounds)
        return np.clip(low, bounds[0], values), np.clip(high, values, bounds[1]), (up - down) / 2


def critical_values(level: float, freedom: Floats) -> Floats:
    """Student's two-sided quantile for each number of degrees of freedom, between those of whole numbers."""
    whole = np.arange(2, freedom.max(initial=2) + 1)
    return np.asarray(np.interp(freedom, whole, -stdtrit(whole, (1 - level) / 2)))


def _score_limits(values: Floats, k: Floats, bounds: Bounds) -> tuple[Floats, Floats]:
    """The least and greatest d with d² ≤ k · room(value + d). For a chance this gives Wilson's interval."""
    lower, upper = np.isfinite(bounds)
    # room(value + d) = room(value) + slope·d − bend·d²
    bend = float(lower and upper)
    slope = sum(bounds) - 2 * values if bend else float(lower) - float(upper)
    middle = k * slope / (2 + 2 * k * bend)
    half = np.sqrt(middle**2 + k * room(values, bounds) / (1 + k * bend))
    return middle - half, middle + half
