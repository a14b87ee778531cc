"""Columns as small whole numbers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl

from foretell.kernels.compiling import Floats, Hashes, Indices, Offsets
from foretell.kernels.grouping import number_keys

_FIRST_TABLE, _LARGE_TABLE = 1 << 13, 1 << 22


class Coded(NamedTuple):
    """Row i holds values[codes[i]], or nothing where its code is -1."""

    codes: Indices
    values: pl.Series

    def cells(self, rows: Offsets | None = None) -> pl.Series:
        """What the given rows, or all of them, hold."""
        codes = pl.Series(self.codes if rows is None else self.codes[rows])
        return self.values.gather(codes.set(codes < 0, None))


class Numbering:
    """Numbers keys by first appearance, a part at a time."""

    def __init__(self) -> None:
        self.count = 0
        self._table = np.zeros(_FIRST_TABLE, np.uint64)

    def add(self, highs: Hashes, lows: Hashes, codes: Indices) -> Offsets:
        """Number keys into `codes`, and return where the new ones stand. A key is `highs` and half of `lows`."""
        done, known, outgrown, firsts = 0, self.count, self._table[:0], np.empty(len(highs), np.int64)
        while True:
            fresh = firsts[self.count - known :]
            done, self.count = number_keys(highs, lows, done, outgrown, self._table, self.count, codes, fresh)
            if done == len(highs):
                return firsts[: self.count - known]
            growth = 8 if len(self._table) < _LARGE_TABLE else 2
            outgrown, self._table = self._table, np.zeros(growth * len(self._table), np.uint64)


def numbers_of(column: pl.Series) -> Floats:
    """A column's numbers in an array of their own, with NaN for null. NumPy joins chunks faster than Polars does."""
    return np.concatenate([np.empty(0), *(chunk.to_numpy() for chunk in column.get_chunks())], dtype=np.float64)


def paired(first: Indices, second: Indices) -> Indices:
    """A code for each distinct pair of codes."""
    pairs, codes = np.empty((len(first), 2), np.int32), np.empty(len(first), np.int32)
    pairs[:, 0], pairs[:, 1] = first, second
    Numbering().add(pairs.view(np.uint64).ravel(), np.zeros(len(first), np.uint64), codes)
    return codes
