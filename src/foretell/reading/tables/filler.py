"""Blank rows and repeats of the header."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from foretell.reading.tables.table import Chunk


def without_filler(chunk: Chunk, header: Sequence[str]) -> Chunk:
    """A chunk of text, with every column, less its blank rows and repeated headers."""
    blank = _rows_equal_to(chunk.frame, [""] * chunk.frame.width)
    repeated = _rows_equal_to(chunk.frame, header)
    kept = np.ones(chunk.frame.height, np.bool_)
    kept[blank] = kept[repeated] = False
    return chunk.keep(kept)


def _rows_equal_to(frame: pl.DataFrame, cells: Sequence[str]) -> pl.Series:
    """Each column is compared only on the rows that the earlier ones left, which are usually none."""
    rows = None
    for column, cell in zip(frame.iter_columns(), cells, strict=False):
        text = column if rows is None else column.gather(rows)
        same = text.fill_null("").str.strip_chars(" \t\r\xa0\ufeff\x1a") == cell.strip()
        rows = same.arg_true() if rows is None else rows.filter(same)
        if rows.is_empty():
            break
    return pl.Series(dtype=pl.UInt32) if rows is None else rows
