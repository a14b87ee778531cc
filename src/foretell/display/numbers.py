"""Numbers as people read them."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

NULL = "–"


@dataclass(frozen=True)
class Digits:
    """One way to write all the numbers of a column, so that they line up."""

    decimals: int
    percent: bool = False

    @classmethod
    def suiting(cls, numbers: ArrayLike, percent: bool = False) -> "Digits":
        """About three digits of a typical number, and more where the numbers lie close together."""
        sizes = np.abs(np.asarray(numbers, np.float64)) * (100 if percent else 1)
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        if not len(sizes):
            return cls(1, percent)
        typical, spread = float(np.median(sizes)), float(np.ptp(sizes))
        if percent:
            return cls(min(max(1 - math.floor(math.log10(typical)), 1), 5), True)
        if spread > 1e-6 * typical:
            typical = min(typical, 10 * spread)
        return cls(max(2 - math.floor(math.log10(typical)), 0))

    @classmethod
    def plain(cls, numbers: ArrayLike) -> "Digits":
        """As `suiting`, but whole numbers get no decimals."""
        array = np.asarray(numbers, np.float64)
        return cls(0) if np.array_equal(array, array.round(), equal_nan=True) else cls.suiting(array)

    def __call__(self, number: float | None, sign: str = "") -> str:
        if number is None or math.isnan(number):
            return NULL
        scaled, unit = (100 * number, "%") if self.percent else (number, "")
        if self.decimals > 7 or abs(scaled) >= 1e12:
            return f"{scaled:{sign}.3g}{unit}"
        # Rounding must not turn an unlikely thing into an impossible one, or a likely thing into a certain one.
        step = 10.0**-self.decimals
        if self.percent and 1e-9 < scaled < step / 2:
            return f"<{step:.{self.decimals}f}%"
        if self.percent and 1e-9 < 100 - scaled < step / 2:
            return f">{100 - step:.{self.decimals}f}%"
        return f"{scaled:{sign}z,.{self.decimals}f}{unit}"

    def change(self, number: float) -> str:
        """A difference, with its sign. That of two chances is in percentage points."""
        return replace(self, percent=False)(100 * number if self.percent else number, "+")

    def amount(self, number: float) -> str:
        """The size of a difference, as a sentence gives it."""
        return self.change(number).removeprefix("+") + (" percentage points" if self.percent else "")

    def span(self, low: float, high: float, change: bool = False) -> str:
        """An interval."""
        write = self.change if change else self
        return NULL if math.isnan(low) or math.isnan(high) else f"{write(low)} to {write(high)}"
