"""An axis of a chart on the page."""

import math
from dataclasses import dataclass

import numpy as np

from foretell.display.numbers import Digits
from foretell.kernels.compiling import Floats


@dataclass(frozen=True)
class Scale:
    """From one round number to another. Calling it gives a number's place, from 0 to 100."""

    low: float
    high: float
    step: float
    percent: bool = False

    @classmethod
    def around(cls, numbers: Floats, *intervals: Floats, percent: bool = False, zero: bool = False) -> "Scale":
        """It holds all `numbers`, and their `intervals` as far as that does not crush them."""
        known = numbers[np.isfinite(numbers)]
        known = np.append(known, 0) if zero or not len(known) else known
        low, high = float(known.min()), float(known.max())
        room = (high - low) / 2 if high - low > 1e-9 * abs(high) else abs(high) or 1.0
        ends = np.clip(np.concatenate([known, *intervals]), low - room, high + room)
        low, high = float(np.nanmin(ends)), float(np.nanmax(ends))
        if high - low < room:
            high = low + room
        unit = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(unit * size for size in (1, 2, 5, 10) if 5 * unit * size >= high - low or size == 10)
        return cls(math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step, step, percent)

    def __call__(self, number: float) -> float:
        return round(100 * min(max((float(number) - self.low) / (self.high - self.low), 0), 1), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """The place and the label of each round number."""
        decimals = -math.floor(math.log10(self.step * (100 if self.percent else 1)) + 1e-9)
        digits = Digits(max(decimals, 0), self.percent)
        numbers = np.linspace(self.low, self.high, round((self.high - self.low) / self.step) + 1)
        return [(self(number), digits(number)) for number in numbers]
