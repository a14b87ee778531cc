"""Columns as small whole numbers."""

from __future__ import annotations

from functools import reduce
from operator import iadd
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from foretell.episodes.arrays import running_offsets
from foretell.kernels.compiling import Floats, Indices, Offsets
from foretell.kernels.grouping import count_codes, deal_by_code
from foretell.kernels.threads import in_threads, spans
from foretell.reading.tables.numbering import Numbering


class Coded(NamedTuple):
    """Row i holds values[codes[i]], or nothing where its code is -1."""

    codes: Indices
    values: pl.Series

    def cells(self, rows: Offsets | None = None) -> pl.Series:
        """What the given rows, or all of them, hold."""
        codes = self.codes if rows is None else self.codes[rows]
        # Code −1 counts from the end.
        return self.values.extend_constant(None, 1).gather(codes)


def numbers_of(column: pl.Series) -> Floats:
    """A column's numbers in an array of their own, with NaN for null. NumPy joins chunks faster than Polars does."""
    return np.concatenate([np.empty(0), *(chunk.to_numpy() for chunk in column.get_chunks())], dtype=np.float64)


def paired(first: Indices, second: Indices) -> Indices:
    """A code for each distinct pair of codes."""
    pairs, codes = np.empty((len(first), 2), np.int32), np.empty(len(first), np.int32)
    pairs[:, 0], pairs[:, 1] = first, second
    Numbering().add(pairs.view(np.uint64).ravel(), np.zeros(len(first), np.uint64), codes)
    return codes


def taken(cells: NDArray[Any], index: Offsets) -> NDArray[Any]:
    """`cells[index]`, on all cores."""
    found, parts = np.empty(len(index), cells.dtype), [slice(*span) for span in spans(len(index), len(index))]
    in_threads(lambda part: cells.take(index[part], out=found[part], mode="clip"), parts)
    return found


def offsets_by_code(codes: Indices, count: int) -> Offsets:
    """Where the rows with each of `count` codes start, once they stand in order of code."""

    def in_span(span: tuple[int, int]) -> Offsets:
        count_codes(codes[slice(*span)], counts := np.zeros(count, np.int64))
        return counts

    return running_offsets(reduce(iadd, in_threads(in_span, spans(len(codes), len(codes) / 2))))


def in_order_of_code(cells: NDArray[Any], codes: Indices, offsets: Offsets) -> NDArray[Any]:
    """The cells, moved to where `offsets_by_code` says. Those with the same code keep their order."""
    dealt, bits = np.zeros(len(cells) + 1, cells.dtype), f"i{cells.itemsize}"
    deal_by_code(codes, offsets[:-1].copy(), cells.view(bits), dealt.view(bits))
    return dealt[1:]
