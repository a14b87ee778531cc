"""One feature column as a row of slots: knots along a number, or the levels of a category.

The last slot of an axis is for the rest: a missing number, or a level that is rare or new.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from foretell.errors import InputError
from foretell.kernels.compiling import Floats, Indices
from foretell.wording import quoted

_BEND_RANGE = 0.5
"""The share of an axis over which a bend in the value is expected to fade."""


@dataclass(frozen=True)
class Knots:
    """A number is shared between the two knots beside it, so values run straight from knot to knot and flat beyond."""

    name: str
    knots: Floats

    @classmethod
    def from_counts(cls, counts: pl.DataFrame, name: str, size: int) -> Knots:
        """At most `size` of the numbers seen: half spread by where the rows are, half over the range."""
        counts = counts.drop_nulls()
        numbers, weights = counts["level"].to_numpy(), counts["weight"].to_numpy()
        if len(numbers) <= size:
            return cls(name, numbers.copy() if len(numbers) else np.zeros(1))
        places = _spread(np.cumsum(weights) - weights / 2) + _spread(numbers)
        return cls(name, numbers[np.unique(np.searchsorted(places, np.linspace(0, 2, size)))])

    def __len__(self) -> int:
        return len(self.knots) + 1

    def place(self, features: pl.DataFrame) -> tuple[Indices, Floats]:
        """Each row's slot, and the share of it that goes to the next slot."""
        numbers = column_of(features, self.name, numeric=True).to_numpy()
        position = np.interp(numbers, self.knots, np.arange(len(self.knots)))
        position[np.isnan(numbers)] = len(self.knots)
        slots = position.astype(np.int32)
        return slots, position - slots

    def covariance(self) -> Floats:
        """How the slots' effects are expected to vary together: a straight line, plus smooth bends."""
        line, order = _spread(self.knots), _spread(np.arange(len(self.knots), dtype=np.float64))
        distance = np.abs(order[:, None] - order) * np.sqrt(3) / _BEND_RANGE
        covariance = np.eye(len(self))
        covariance[:-1, :-1] = np.outer(line, line) + (1 + distance) * np.exp(-distance)  # Matérn 3/2
        return covariance


@dataclass(frozen=True)
class Levels:
    """Each of the most common levels has a slot."""

    name: str
    levels: list[str]

    @classmethod
    def from_counts(cls, counts: pl.DataFrame, name: str, size: int) -> Levels:
        """The `size` most common levels. An empty cell is a level like any other."""
        return cls(name, counts["level"].head(size).to_list())

    def __len__(self) -> int:
        return len(self.levels) + 1

    def place(self, features: pl.DataFrame) -> tuple[Indices, None]:
        """Each row's slot."""
        text = column_of(features, self.name, numeric=False)
        slots = text.cast(pl.Enum(self.levels), strict=False).to_physical().cast(pl.Int32).fill_null(len(self.levels))
        return slots.to_numpy(writable=True), None

    def covariance(self) -> Floats:
        """Levels say nothing of one another."""
        return np.eye(len(self))


Axis = Knots | Levels


def column_of(features: pl.DataFrame, name: str, numeric: bool) -> pl.Series:
    """A column as floats, with null for what is not finite, or as text, with "" for null."""
    if name not in features.columns:
        raise InputError(f"The model needs the column {quoted(name)}, which these rows lack.")
    column = features[name]
    if not numeric:
        return column.cast(pl.String).fill_null("")
    numbers = column.cast(pl.Float64, strict=False)
    if np.isfinite(numbers.to_numpy()).all():
        return numbers
    if (wrong := numbers.is_null() & column.is_not_null()).any():
        found = quoted(column.filter(wrong)[0])
        raise InputError(
            f"Column {quoted(name)} holds {found}, but the model was fitted to numbers there. Fix the cell."
        )
    return numbers.set(~numbers.is_finite().fill_null(True), None)


class Frequencies:
    """How often each value of a column was seen, from which axes of any size are cut."""

    def __init__(self, features: pl.DataFrame, name: str, weights: Floats) -> None:
        self.name = name
        self.numeric = features[name].dtype.is_numeric()
        column = column_of(features, name, self.numeric)
        self.counts = _count_numbers(column, weights) if self.numeric else _count_levels(column, weights)
        """Numbers from low to high; levels from the most common down."""

    def axis(self, size: int) -> Axis:
        """An axis of at most `size` slots, and one for the rest."""
        return (Knots if self.numeric else Levels).from_counts(self.counts, self.name, size)


def _count_numbers(column: pl.Series, weights: Floats) -> pl.DataFrame:
    # Numbers are mostly distinct, which makes sorting much quicker than hashing.
    numbers, weights = column.to_numpy()[weights > 0], weights[weights > 0]
    if (weights == 1).all():
        distinct, counts = np.unique(numbers, return_counts=True)
    else:
        distinct, index = np.unique(numbers, return_inverse=True)
        counts = np.bincount(index, weights)
    return pl.DataFrame({"level": distinct, "weight": counts.astype(np.float64)}, nan_to_null=True)


def _count_levels(column: pl.Series, weights: Floats) -> pl.DataFrame:
    rows = pl.DataFrame({"level": column, "weight": weights}).filter(pl.col("weight") > 0)
    return rows.group_by("level").agg(pl.col("weight").sum()).sort(-pl.col("weight"), "level")


def axis_tree(axis: Axis) -> dict[str, Any]:
    """An axis as a model file holds it."""
    return dict(vars(axis))


def restore_axis(tree: dict[str, Any]) -> Axis:
    """The inverse of `axis_tree`."""
    return Knots(**tree) if "knots" in tree else Levels(**tree)


def _spread(rising: Floats) -> Floats:
    """Rising numbers, scaled to run from 0 to 1."""
    above: Floats = rising - rising[0]
    return above / (above[-1] or 1.0)
