"""Gather the rows of each episode."""

from itertools import accumulate, pairwise

import numpy as np
import polars as pl

from foretell.kernels.compiling import Hashes, Indices, Offsets
from foretell.kernels.grouping import gather_rows
from foretell.kernels.ids import absorb_numbers, absorb_views
from foretell.reading.coding import Numbering
from foretell.reading.plan import Plan
from foretell.reading.sequences import Sequences
from foretell.reading.tables.labels import is_text, tidy
from foretell.reading.tables.rows import Rows
from foretell.reading.views import string_views

_ROWS_IN_CACHE = 1 << 17


def group_rows(rows: Rows, plan: Plan) -> tuple[Sequences, Indices]:
    """The episodes by first appearance, each with its rows in file order; and the episode of each loaded row."""
    names = dict(zip(plan.id_keys, plan.options.episode, strict=True))
    ids = rows.frame.select(*names)
    if plan.ids_per_file:
        ids = ids.with_columns(file=rows.files())
        names["file"] = "file of " + ", ".join(names.values())
    numbering, plain = _numbered(ids)
    distinct = _rows_at(ids, numbering.firsts)
    if not plain and not (tidied := _tidied(distinct)).equals(distinct):
        for column in tidied.iter_columns():
            if column.has_nulls():
                rows.refuse_empty(column.name, int(numbering.firsts[column.is_null().arg_max()]))
        merged, _ = _numbered(tidied)
        return _gathered(merged.codes[numbering.codes], tidied[merged.firsts].rename(names), rows)
    return _gathered(numbering.codes, distinct.rename(names), rows, numbering.firsts)


def _numbered(ids: pl.DataFrame) -> tuple[Numbering, bool]:
    """Number the distinct ids, and say whether all are known to need no tidying.

    Ids are told apart by 96 bits of hash: among 2³¹ of them, the chance that any two are merged is 3 in 10¹¹.
    """
    numbering, plain = Numbering(ids.height), True
    for part in _parts(ids, _ROWS_IN_CACHE):
        highs, lows = np.zeros((2, part.height), np.uint64)
        for column in part.iter_columns():
            plain &= _absorb(column, highs, lows)
        numbering.add(highs, lows)
    return numbering, plain


def _absorb(column: pl.Series, highs: Hashes, lows: Hashes) -> bool:
    if column.dtype.is_integer() and column.dtype not in (pl.Int128, pl.UInt128):
        absorb_numbers(column.to_numpy().astype(np.uint64), highs, lows)
        return True
    with string_views(column.cast(pl.String).fill_null("")) as (views, buffers):
        return absorb_views(views, buffers, highs, lows) or not is_text(column.dtype)


def _parts(frame: pl.DataFrame, most: int) -> list[pl.DataFrame]:
    """Slices that do not straddle the first column's chunks, which Polars would have to copy together."""
    edges = pairwise(accumulate(frame.to_series().chunk_lengths(), initial=0))
    return [frame[at : min(at + most, stop)] for start, stop in edges for at in range(start, stop, most)]


def _rows_at(frame: pl.DataFrame, rising: Offsets) -> pl.DataFrame:
    chosen = np.zeros(frame.height, np.bool_)
    chosen[rising] = True
    return frame.select(column.filter(chosen) for column in frame.iter_columns())


def _tidied(ids: pl.DataFrame) -> pl.DataFrame:
    return ids.select(map(tidy, ids.iter_columns()))


def _gathered(
    codes: Indices, ids: pl.DataFrame, rows: Rows, firsts: Offsets | None = None
) -> tuple[Sequences, Indices]:
    if firsts is not None and not (codes[1:] < codes[:-1]).any():
        return Sequences(np.append(firsts, len(codes)), ids, None, locate=rows.place), codes
    offsets, index = np.zeros(ids.height + 1, np.int64), np.empty(len(codes), np.int64)
    gather_rows(codes, offsets, index)
    return Sequences(offsets, ids, index, locate=rows.place), codes
