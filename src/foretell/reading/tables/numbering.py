"""Distinct rows, numbered by first appearance.

Rows are told apart by 96 bits of hash: among 2³¹ of them, the chance that any two are merged is 3 in 10¹¹.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from foretell.episodes.views import string_views
from foretell.kernels.compiling import Hashes, Indices, Offsets
from foretell.kernels.grouping import number_keys
from foretell.kernels.ids import absorb_numbers, absorb_views, mark_changes
from foretell.reading.tables.pieces import pieces

_FIRST_TABLE, _LARGE_TABLE = 1 << 13, 1 << 22


class Hashed(NamedTuple):
    """The two words of each row's hash."""

    highs: Hashes
    lows: Hashes
    plain: bool
    """Whether every cell is known to need no tidying."""


class Numbering:
    """Numbers keys, a part at a time."""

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
                return firsts[: self.count - known].copy()
            growth = 8 if len(self._table) < _LARGE_TABLE else 2
            outgrown, self._table = self._table, np.zeros(growth * len(self._table), np.uint64)


class Distinct:
    """Numbers the rows of frames, and keeps one of each."""

    def __init__(self) -> None:
        self.plain = True
        self._numbering = Numbering()
        self._frames: list[pl.DataFrame] = []

    @property
    def frame(self) -> pl.DataFrame:
        """Row i is the one that has number i."""
        return pl.concat(self._frames, rechunk=True)

    def declare(self, frame: pl.DataFrame) -> None:
        """Take note of the columns, in case no row ever comes."""
        if not self._frames:
            self._frames.append(frame.clear())

    def add(self, frame: pl.DataFrame, codes: Indices) -> Offsets:
        """Number the rows into `codes`, and return those that are new."""
        firsts, start = [np.empty(0, np.int64)], 0
        self.declare(frame)
        for piece in pieces([frame]):
            highs, lows, plain = hashed(piece)
            fresh = self._numbering.add(highs, lows, codes[start : start + piece.height])
            if len(fresh):
                self._frames.append(piece if len(fresh) == piece.height else piece[fresh])
                firsts.append(start + fresh)
            self.plain, start = self.plain and plain, start + piece.height
        return np.concatenate(firsts)


def hashed(frame: pl.DataFrame) -> Hashed:
    """A hash of each row."""
    highs, lows = np.zeros((2, frame.height), np.uint64)
    plain = True
    for column in frame.iter_columns():
        if (words := _words(column)) is not None:
            absorb_numbers(words.astype(np.uint64), highs, lows)
            if column.has_nulls():  # or they would hash as 0 does
                highs ^= column.is_null().to_numpy()
            continue
        with string_views(column) as (views, buffers):
            plain &= absorb_views(views, buffers, highs, lows)
    return Hashed(highs, lows, plain)


def run_starts(frame: pl.DataFrame) -> Offsets:
    """The first row, and each one that differs from the row before it. No cell may be null."""
    changes = np.zeros(frame.height, np.bool_)
    changes[0] = True
    for column in frame.iter_columns():
        if (words := _words(column)) is not None:
            changes[1:] |= words[1:] != words[:-1]
            continue
        with string_views(column) as (views, buffers):
            mark_changes(views, buffers, changes)
    return np.flatnonzero(changes)


def _words(column: pl.Series) -> Hashes | None:
    """The bits of cells that fit in a word, or None for those that are compared as text."""
    dtype = column.dtype
    narrow = dtype.is_numeric() and dtype.base_type() not in (pl.Decimal, pl.Int128, pl.UInt128)
    if not (narrow or dtype.is_temporal() or dtype == pl.Boolean):
        return None
    physical = column.to_physical()
    cells = (physical.fill_null(strategy="zero") if column.has_nulls() else physical).to_numpy()
    return cells.view(f"u{cells.itemsize}")
