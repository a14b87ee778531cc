"""Columns as small whole numbers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl

from foretell.kernels.compiling import Hashes, Indices, Offsets
from foretell.kernels.grouping import number_keys


class Coded(NamedTuple):
    """Row i holds values[codes[i]], or nothing where its code is -1."""

    codes: Indices
    values: pl.Series

    def cells(self, rows: Offsets | None = None) -> pl.Series:
        """What the given rows, or all of them, hold."""
        codes = pl.Series(self.codes if rows is None else self.codes[rows])
        return self.values.gather(codes.set(codes < 0, None))


class Numbering(NamedTuple):
    """Distinct things, numbered from 0 by first appearance."""

    codes: Indices
    firsts: Offsets
    """The first row with each code."""


def number(keys: Hashes, expected: int = 0) -> Numbering:
    """Number the distinct keys, of which there are about `expected`."""
    codes = np.empty(len(keys), np.int32)
    known, firsts = np.empty(0, np.uint64), np.empty(0, np.int64)
    done = count = 0
    while done < len(keys):
        room = 1 << min(max(expected, 4 * count, 4096) - 1, len(keys)).bit_length()
        known, firsts = (np.concatenate([old, np.empty(room - count, old.dtype)]) for old in (known, firsts))
        done, count = number_keys(keys, done, count, np.zeros(2 * room, np.int32), known, firsts, codes)
    return Numbering(codes, firsts[:count])


def number_pairs(first: Indices, second: Indices) -> Numbering:
    """Number the distinct pairs of codes."""
    pairs = np.empty((len(first), 2), np.int32)
    pairs[:, 0], pairs[:, 1] = first, second
    return number(pairs.view(np.uint64).ravel())
