"""Columns as small whole numbers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl

from foretell.kernels.compiling import Floats, Hashes, Indices, Offsets
from foretell.kernels.grouping import number_keys

_FIRST_ROOM = 1 << 11


class Coded(NamedTuple):
    """Row i holds values[codes[i]], or nothing where its code is -1."""

    codes: Indices
    values: pl.Series

    def cells(self, rows: Offsets | None = None) -> pl.Series:
        """What the given rows, or all of them, hold."""
        codes = pl.Series(self.codes if rows is None else self.codes[rows])
        return self.values.gather(codes.set(codes < 0, None))


class Numbering:
    """Numbers the keys of a column by first appearance, a part at a time."""

    def __init__(self, rows: int) -> None:
        self.codes = np.empty(rows, np.int32)
        self._firsts = np.empty(_FIRST_ROOM, np.int64)
        self._table = np.zeros(4 * _FIRST_ROOM, np.uint64)
        self._done = self._count = 0

    @property
    def firsts(self) -> Offsets:
        """The first row with each code."""
        return self._firsts[: self._count]

    def add(self, highs: Hashes, lows: Hashes) -> None:
        """Number the next rows. A key is all of `highs` and the upper half of `lows`."""
        outgrown = self._table[:0]
        while True:
            before, codes = self._count, self.codes[self._done :]
            done, self._count = number_keys(highs, lows, outgrown, self._table, before, self._firsts, codes)
            self._firsts[before : self._count] += self._done
            self._done += done
            if done == len(highs):
                return
            highs, lows, outgrown = highs[done:], lows[done:], self._grown()

    def _grown(self) -> Hashes:
        room = self._count * (4 if self._count < 1 << 19 else 2)
        self._firsts = np.concatenate([self._firsts, np.empty(room - self._count, np.int64)])
        outgrown, self._table = self._table, np.zeros(4 * room, np.uint64)
        return outgrown


def numbers_of(column: pl.Series) -> Floats:
    """A column's numbers in an array of their own, with NaN for null. NumPy joins chunks faster than Polars does."""
    return np.concatenate([np.empty(0), *(chunk.to_numpy() for chunk in column.get_chunks())], dtype=np.float64)


def paired(first: Indices, second: Indices) -> Indices:
    """A code for each distinct pair of codes."""
    pairs, numbering = np.empty((len(first), 2), np.int32), Numbering(len(first))
    pairs[:, 0], pairs[:, 1] = first, second
    numbering.add(pairs.view(np.uint64).ravel(), np.zeros(len(first), np.uint64))
    return numbering.codes
