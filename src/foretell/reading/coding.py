"""Columns as small whole numbers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl

from foretell.kernels.compiling import Floats, Indices, Offsets
from foretell.reading.tables.numbering import Numbering


class Coded(NamedTuple):
    """Row i holds values[codes[i]], or nothing where its code is -1."""

    codes: Indices
    values: pl.Series

    def cells(self, rows: Offsets | None = None) -> pl.Series:
        """What the given rows, or all of them, hold."""
        codes = pl.Series(self.codes if rows is None else self.codes[rows])
        return self.values.gather(codes.set(codes < 0, None))


def numbers_of(column: pl.Series) -> Floats:
    """A column's numbers in an array of their own, with NaN for null. NumPy joins chunks faster than Polars does."""
    return np.concatenate([np.empty(0), *(chunk.to_numpy() for chunk in column.get_chunks())], dtype=np.float64)


def paired(first: Indices, second: Indices) -> Indices:
    """A code for each distinct pair of codes."""
    pairs, codes = np.empty((len(first), 2), np.int32), np.empty(len(first), np.int32)
    pairs[:, 0], pairs[:, 1] = first, second
    Numbering().add(pairs.view(np.uint64).ravel(), np.zeros(len(first), np.uint64), codes)
    return codes
