"""The colours of every chart."""

from dataclasses import dataclass

import numpy as np

from foretell.kernels.compiling import Floats

INK, MUTED, FAINT, BLANK = "#1b2733", "#5c6b7a", "#dde3e9", "#eceff2"
BLUE, ORANGE = "#2a72b5", "#d1691f"
# These stay apart under the common kinds of colour blindness.
SERIES = (BLUE, ORANGE, "#2b9a7c", "#b0569b", "#6b7480", "#c9a100", "#5ab0e0", "#7a4a22")
RAMP = ("#f3f8e8", "#c3e4cb", "#7cc4c4", "#3f93bd", "#285da0", "#172f66")


@dataclass(frozen=True)
class Shading:
    """Values as colours, from pale for `low` to dark for `high`."""

    low: float
    high: float
    power: float = 1.0

    @classmethod
    def suiting(cls, values: Floats) -> "Shading":
        """Where a few values tower over the rest, a square-root scale keeps the rest apart."""
        known = values[np.isfinite(values)]
        if not len(known) or known.min() == known.max():
            middle = float(known[0]) if len(known) else 0.5
            return cls(middle - (abs(middle) or 1), middle + (abs(middle) or 1))
        low, high = float(known.min()), float(known.max())
        return cls(low, high, 0.5 if np.median(known) - low < 0.1 * (high - low) else 1.0)

    def fill(self, value: float) -> str:
        if np.isnan(value):
            return BLANK
        channels = np.array([list(bytes.fromhex(colour[1:])) for colour in RAMP]).T
        stops = np.linspace(0, 1, len(RAMP))
        return "#" + bytes(round(np.interp(self._depth(value), stops, channel)) for channel in channels).hex()

    def ink(self, value: float) -> str:
        """A colour for text on `fill`."""
        return "#ffffff" if self._depth(value) > 0.62 else INK

    def at(self, depth: float) -> float:
        """The value whose colour lies that far along the ramp."""
        return float(self.low + depth ** (1 / self.power) * (self.high - self.low))

    def _depth(self, value: float) -> float:
        return float(np.clip((value - self.low) / (self.high - self.low), 0, 1) ** self.power)
