"""Feature columns as a sparse design: a constant, an effect for each column, and one for some pairs of columns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import comb, isqrt, prod
from typing import Any

import numpy as np
import polars as pl

from foretell.errors import InputError
from foretell.kernels.compiling import Floats
from foretell.kernels.feature_sums import Columns
from foretell.methods.feature_models.axes import Axis, Frequencies, Levels, axis_tree, restore_axis

MAX_COLUMNS = 300
_KNOTS = 32
_MAIN_SLOTS = 1_000
"""About how many slots the columns share. A fit solves dense systems of that size."""
_PAIRED_COLUMNS = 5
_PAIR_SLOTS = 400
_CHUNK = 100_000

Term = tuple[Axis, ...]
"""One effect, with a weight for each combination of its axes' slots."""


@dataclass(frozen=True)
class Basis:
    """The terms of a linear model. The first has no axis: it is the constant."""

    terms: list[Term]

    @classmethod
    def choose(cls, features: pl.DataFrame, weights: Floats, returns: Floats) -> Basis:
        """A basis for these rows. Where there are many columns, those that explain most of `returns` are paired."""
        if features.width > MAX_COLUMNS:
            raise InputError(
                f"There are {features.width} features, and the limit is {MAX_COLUMNS}. Leave some out, "
                "or pass an array of them to ft.linear_learner."
            )
        columns = [Frequencies(features, name, weights) for name in features.columns]
        singles = [(column.axis(size),) for column, size in zip(columns, _share_slots(columns), strict=True)]
        varying = [column for column in columns if column.counts.height > 1]
        if len(varying) > _PAIRED_COLUMNS:
            varying.sort(key=lambda column: -_explained(column.axis(8), features, weights, returns))
        paired = varying[:_PAIRED_COLUMNS]
        slots = int(min(_PAIR_SLOTS, weights.sum() / 5)) // max(comb(len(paired), 2), 1)
        coarse = [column.axis(min(max(isqrt(slots), 3), 16)) for column in paired]
        return cls([(), *singles, *combinations(coarse, 2)])

    @property
    def axes(self) -> list[Axis]:
        """Each column's own axis."""
        return [term[0] for term in self.terms if len(term) == 1]

    @property
    def starts(self) -> list[int]:
        """Where each term's weights start, and where the last one's end."""
        return np.cumsum([0, *(prod(map(len, term)) for term in self.terms)]).tolist()  # type: ignore[no-any-return]

    def design(self, features: pl.DataFrame) -> tuple[Columns, Floats]:
        """The columns and the values of each row's entries, as two tables of one shape."""
        entries = list(self._entries(features))
        columns = np.empty((len(entries), features.height), np.uint16)
        values = np.empty(columns.shape)
        for k, (column, value) in enumerate(entries):
            columns[k], values[k] = column, value
        return columns.T.copy(), values.T.copy()

    def apply(self, weights: Floats, features: pl.DataFrame) -> Floats:
        """The design times `weights`."""
        out = np.zeros(features.height)
        for start in range(0, features.height, _CHUNK):
            for column, value in self._entries(features.slice(start, _CHUNK)):
                out[start : start + _CHUNK] += weights[column] * value
        return out

    def precisions(self, means: Floats) -> list[Floats]:
        """The inverse of each term's prior covariance, given the mean of each column of the design.

        Effects are centred on the rows, so a slot that was never seen adds nothing: such a row is an average one.
        """
        found: list[Any] = [np.zeros((1, 1))]
        for term, start, stop in zip(self.terms[1:], self.starts[1:], self.starts[2:], strict=False):
            shares = means[start:stop].reshape([len(axis) for axis in term])
            margins = [shares] if len(term) == 1 else [shares.sum(axis=1), shares.sum(axis=0)]
            factors = list(map(_centred_precision, term, margins))
            found.append(factors[0] if len(term) == 1 else np.kron(*factors))
        return found

    def snapshot(self) -> list[Any]:
        return [[axis_tree(axis) for axis in term] for term in self.terms]

    @classmethod
    def restore(cls, tree: list[Any]) -> Basis:
        return cls([tuple(map(restore_axis, term)) for term in tree])

    def _entries(self, features: pl.DataFrame) -> Iterator[tuple[Any, Any]]:
        """One entry of every row at a time: its column and its value."""
        places: dict[tuple[str, int], Any] = {}  # a column's coarse axis is in several pairs
        for term, start in zip(self.terms, self.starts, strict=False):
            entries: list[tuple[Any, Any]] = [(0, 1.0)]
            for axis in term:
                if (key := (axis.name, len(term))) not in places:
                    places[key] = axis.place(features)
                slots, onward = places[key]
                corners = [(slots, 1.0)] if onward is None else [(slots, 1 - onward), (slots + (onward > 0), onward)]
                entries = [(at * len(axis) + slot, value * share) for at, value in entries for slot, share in corners]
            yield from ((start + at, value) for at, value in entries)


def has_many_levels(term: Term) -> bool:
    """Whether a term is a category of so many levels that it needs a penalty of its own."""
    return len(term) == 1 and isinstance(term[0], Levels) and len(term[0]) > _KNOTS


def _share_slots(columns: list[Frequencies]) -> list[int]:
    """How many slots each column gets: what it wants, or an equal share of what the smaller ones leave."""
    wanted = [min(column.counts.height, _KNOTS) if column.numeric else column.counts.height for column in columns]
    left = _MAIN_SLOTS
    for served, index in enumerate(np.argsort(wanted, kind="stable")):
        wanted[index] = max(2, min(wanted[index], left // (len(columns) - served)))
        left -= wanted[index]
    return wanted


def _explained(axis: Axis, features: pl.DataFrame, weights: Floats, returns: Floats) -> float:
    """The weighted sum of the squares of the slots' mean returns."""
    slots, _ = axis.place(features)
    counts, sums = np.bincount(slots, weights), np.bincount(slots, weights * returns)
    return float(np.sum(sums[counts > 0] ** 2 / counts[counts > 0]))


def _centred_precision(axis: Axis, shares: Floats) -> Floats:
    covariance = axis.covariance()
    pull = covariance @ shares
    centred = covariance - pull - pull[:, None] + shares @ pull
    if shares[-1] == 0:
        centred[-1], centred[:, -1], centred[-1, -1] = 0, 0, 1
    return np.linalg.inv(centred + 1e-4 * np.eye(len(axis))).astype(np.float64)
