"""Distinct rows, numbered by first appearance.

Rows are told apart by 96 bits of hash: among 2³¹ of them, the chance that any two are merged is 3 in 10¹¹.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from foretell.episodes.views import string_views
from foretell.kernels.compiling import Hashes, Indices, Offsets
from foretell.kernels.ids import (
    absorb_numbers,
    absorb_views,
    list_changes,
    list_originals,
    move_keys,
    number_keys,
    number_views,
)
from foretell.reading.tables.pieces import columns_of, pieces, rows_at

_FIRST_TABLE, _LARGE_TABLE = 1 << 16, 1 << 22
_CACHED_KEYS, _RECENT_VIEWS = 1 << 13, 1 << 16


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
        return self._numbered(partial(number_keys, highs, lows), codes)

    def add_text(self, column: pl.Series, codes: Indices) -> Offsets:
        """`add`, with each string as a key."""
        with string_views(column) as (views, buffers):
            return self._numbered(partial(number_views, views, buffers), codes)

    def _numbered(self, number: Callable[..., tuple[int, int]], codes: Indices) -> Offsets:
        done, known, firsts = 0, self.count, np.empty(len(codes), np.int64)
        while True:
            done, self.count = number(self._table, done, self.count, codes, firsts[self.count - known :])
            if done == len(codes):
                return firsts[: self.count - known].copy()
            growth = 8 if len(self._table) < _LARGE_TABLE else 2
            outgrown, self._table = self._table, np.zeros(growth * len(self._table), np.uint64)
            move_keys(outgrown, self._table)


class Distinct:
    """Numbers the rows of frames, and keeps one of each."""

    def __init__(self) -> None:
        self.plain = True
        """Whether every cell is known to need no tidying."""
        self._numbering = Numbering()
        self._frames: list[pl.DataFrame] = []
        self._shares_text = True
        """Whether equal cells point to the same bytes, as in Parquet. Then only one of each need be hashed."""

    @property
    def frame(self) -> pl.DataFrame:
        """Row i is the one that has number i."""
        return pl.concat(self._frames)

    def declare(self, frame: pl.DataFrame) -> None:
        """Take note of the columns, in case no row ever comes."""
        if not self._frames:
            self._frames.append(frame.clear())

    def add(self, frame: pl.DataFrame, codes: Indices) -> Offsets:
        """Number the rows into `codes`, and return those that are new."""
        firsts, start = [np.empty(0, np.int64)], 0
        self.declare(frame)
        for piece in pieces([frame]):
            fresh = self._number(piece, codes[start : start + piece.height])
            if len(fresh):
                self._frames.append(piece if len(fresh) == piece.height else rows_at(piece, fresh))
                self.plain = self.plain and hashed(self._frames[-1]).plain
                firsts.append(start + fresh)
            start += piece.height
        return np.concatenate(firsts)

    def _number(self, piece: pl.DataFrame, codes: Indices) -> Offsets:
        text = piece.dtypes == [pl.String]
        if text and self._numbering.count < _CACHED_KEYS:
            return self._numbering.add_text(piece.to_series(), codes)
        if not (text and self._shares_text):
            return self._numbering.add(*hashed(piece)[:2], codes)
        originals, which = _originals(piece.to_series())
        self._shares_text = 2 * len(originals) < piece.height
        numbers = np.empty(len(originals), np.int32)
        fresh = self._numbering.add(*hashed(piece.to_series()[originals].to_frame())[:2], numbers)
        numbers.take(which, out=codes, mode="clip")
        return originals[fresh]


def hashed(frame: pl.DataFrame) -> Hashed:
    """A hash of each row."""
    highs, lows = np.zeros((2, frame.height), np.uint64)
    plain = True
    for place, column in enumerate(columns_of(frame)):
        if (words := _words(column)) is not None:
            absorb_numbers(words.astype(np.uint64), highs, lows)
            if column.has_nulls():  # or they would hash as 0 does
                highs ^= column.is_null().to_numpy()
            continue
        with string_views(column) as (views, buffers):
            plain &= absorb_views(views, buffers, highs, lows, place == 0)
    return Hashed(highs, lows, plain)


def _originals(column: pl.Series) -> tuple[Offsets, Indices]:
    rows, which = np.empty(len(column), np.int64), np.empty(len(column), np.int32)
    with string_views(column) as (views, _):
        return rows[: list_originals(views, np.zeros(_RECENT_VIEWS, np.int32), rows, which)], which


def run_starts(frame: pl.DataFrame) -> Offsets:
    """The first row, and each one that differs from the row before it. No cell may be null."""
    return np.append(0, reduce(np.union1d, map(_changes, columns_of(frame))))


def _changes(column: pl.Series) -> Offsets:
    if (words := _words(column)) is not None:
        return np.flatnonzero(words[1:] != words[:-1]) + 1
    rows = np.empty(len(column), np.int64)
    with string_views(column) as (views, buffers):
        return rows[: list_changes(views, buffers, rows)]


def _words(column: pl.Series) -> Hashes | None:
    """The bits of cells that fit in a word, or None for those that are compared as text."""
    if isinstance(dtype := column.dtype, pl.String):
        return None
    narrow = dtype.is_numeric() and dtype.base_type() not in (pl.Decimal, pl.Int128, pl.UInt128)
    if not (narrow or dtype.is_temporal() or dtype == pl.Boolean):
        return None
    physical = column.to_physical() if dtype.is_temporal() else column
    cells = (physical.fill_null(strategy="zero") if column.has_nulls() else physical).to_numpy()
    return cells.view(f"u{cells.itemsize}")
