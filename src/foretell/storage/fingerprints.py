"""Hashes by which a saved model knows a row again. They never change between releases.

A CSV file and its Parquet copy get the same ones.
"""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from foretell.episodes.keys import stable_keys
from foretell.kernels.compiling import Floats, Hashes, Indices
from foretell.kernels.hashing import absorb_words
from foretell.kernels.threads import in_threads
from foretell.reading.clock import ticks
from foretell.reading.tables.columns import Kind
from foretell.reading.tables.rows import Rows

_ROWS_IN_CACHE = 1 << 16


def fingerprints(rows: Rows, keys: Iterable[str], owners: Indices, seeds: Hashes) -> Hashes:
    """For each row, the seed of its owner with its cells stirred in, one column after another."""
    hashes, columns = np.empty(len(rows), np.uint64), [_words(rows, key) for key in keys]

    def stir(start: int) -> None:
        part = slice(start, start + _ROWS_IN_CACHE)
        hashes[part] = seeds.take(owners[part])
        for words in columns:
            absorb_words(words(part), hashes[part])

    in_threads(stir, range(0, len(rows), _ROWS_IN_CACHE))
    return hashes


def _words(rows: Rows, key: str) -> Callable[[slice], Hashes]:
    """What gives a 64-bit word for each of some cells of a column."""
    if rows.wanted[key].kind is Kind.LABEL:
        codes, labels = rows.labels(key)
        words = np.append(stable_keys(labels.to_frame()), np.uint64(0))
        return lambda part: words.take(codes[part])
    column = rows.frame[key]
    column = column.fill_null(False) if column.dtype == pl.Boolean else column
    return lambda part: _bits(ticks(column[part]))


def _bits(numbers: Floats) -> Hashes:
    numbers += 0.0  # turns −0 into 0
    numbers[np.isnan(numbers)] = np.inf
    return numbers.view(np.uint64)
