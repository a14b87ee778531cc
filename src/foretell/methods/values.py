"""The plain arrays of a result."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import polars as pl
from numpy.typing import NDArray

from foretell.episodes.labels import Labels
from foretell.kernels.compiling import Flags, Floats, Indices


class Intervals(NamedTuple):
    """Error bars, one per state; NaN where there is none."""

    low: Floats
    high: Floats
    std_error: Floats


class Transitions(NamedTuple):
    """The steps seen between states, one entry per distinct pair."""

    source: Indices
    target: Indices
    counts: Floats
    rewards: Floats | None = None
    """The mean reward on leaving the source by this step."""


class RowModel(Protocol):
    """A predictor that reads a row's features instead of looking up its state."""

    def predict(self, features: pl.DataFrame) -> Floats: ...

    def snapshot(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Values:
    """What a method found. Each array has one entry per state of `labels`, and NaN stands for null."""

    labels: Labels
    value: Floats
    visits: Floats
    episodes: Floats
    """How many episodes visited each state."""
    total_episodes: float
    unfinished_episodes: float
    intervals: Intervals | None = None
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)
    """Further columns of the result table, such as `mc`, `ce` and `history_matters`."""
    bounds: tuple[float, float] = (-float("inf"), float("inf"))
    """What no value can lie outside: (0, 1) where values are chances."""
    notes: tuple[str, ...] = ()
    """What the summary should say about the fit, in whole sentences."""
    transitions: Transitions | None = None
    absent: Flags | None = None
    """The states that have a label but no row. Tables leave them out."""
    model: RowModel | None = None
    """Set where rows are described by features. The states are then only a summary of its predictions."""
