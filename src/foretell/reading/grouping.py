"""Gather the rows of each episode."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from foretell.kernels.compiling import Hashes, Indices, Offsets
from foretell.kernels.grouping import gather_rows
from foretell.kernels.ids import absorb_numbers, absorb_views, mark_changes
from foretell.kernels.threads import in_threads, spans
from foretell.reading.coding import Numbering
from foretell.reading.plan import Plan
from foretell.reading.sequences import Sequences
from foretell.reading.tables.labels import is_text, tidy
from foretell.reading.tables.rows import Rows
from foretell.reading.views import string_views

_PART = 1 << 17
_GLANCE = 1_000
_WORDS = (pl.Int64, pl.Int32, pl.UInt64, pl.UInt32)


class _Numbered(NamedTuple):
    codes: Indices
    firsts: Offsets
    """The first row with each code."""
    distinct: pl.DataFrame
    plain: bool
    """Whether every id is known to need no tidying."""


def group_rows(rows: Rows, plan: Plan) -> Sequences:
    """The episodes by first appearance, each with its rows in file order."""
    names = dict(zip(plan.id_keys, plan.options.episode, strict=True))
    ids = rows.frame.select(*names)
    if plan.ids_per_file:
        ids = ids.with_columns(file=rows.files())
        names["file"] = "file of " + ", ".join(names.values())
    # Where an episode's rows stand together, only the first of each run needs a number.
    heads, numbered = _runs(ids) if _comes_in_runs(ids) else (None, ids)
    codes, firsts, distinct, plain = _numbered(numbered) if heads is not None else _numbered_in_threads(ids)
    firsts = firsts if heads is None else heads[firsts]
    if not plain and not (tidied := distinct.select(map(tidy, distinct.iter_columns()))).equals(distinct):
        for column in tidied.iter_columns():
            if column.has_nulls():
                rows.refuse_empty(column.name, int(firsts[column.is_null().arg_max()]))
        merged = _numbered(tidied)
        codes, firsts, distinct = merged.codes[codes], firsts[merged.firsts], merged.distinct
    if not (codes[1:] < codes[:-1]).any():
        return Sequences(np.append(firsts, ids.height), distinct.rename(names), None, locate=rows.place)
    owners = codes if heads is None else codes.repeat(np.diff(heads, append=ids.height))
    offsets, index = np.zeros(distinct.height + 1, np.int64), np.empty(len(owners), np.int64)
    gather_rows(owners, offsets, index)
    return Sequences(offsets, distinct.rename(names), index, locate=rows.place, scattered=owners)


def _numbered_in_threads(ids: pl.DataFrame) -> _Numbered:
    """Each thread numbers a stretch of the rows, and then the stretches' distinct ids are numbered together."""
    codes, stretches = np.empty(ids.height, np.int32), [slice(*span) for span in spans(ids.height, ids.height)]
    parts = in_threads(lambda stretch: _numbered(ids[stretch], codes[stretch]), stretches)
    if len(parts) == 1:
        return parts[0]
    merged = _numbered(pl.concat([part.distinct for part in parts]))
    tables = np.split(merged.codes, np.cumsum([len(part.firsts) for part in parts[:-1]]))
    for part, table in zip(parts[1:], tables[1:], strict=True):  # the first stretch keeps its numbers
        for at in range(0, len(part.codes), _PART):
            part.codes[at : at + _PART] = table.take(part.codes[at : at + _PART])
    firsts = np.concatenate([stretch.start + part.firsts for stretch, part in zip(stretches, parts, strict=True)])
    return _Numbered(codes, firsts[merged.firsts], merged.distinct, merged.plain)


def _numbered(ids: pl.DataFrame, codes: Indices | None = None) -> _Numbered:
    """Ids are told apart by 96 bits of hash: among 2³¹ of them, the chance that any two are merged is 3 in 10¹¹."""
    numbering, codes = Numbering(), np.empty(ids.height, np.int32) if codes is None else codes
    firsts, distinct, plain = [np.empty(0, np.int64)], [ids.clear()], True
    for span in _spans(ids):
        part = ids[span]
        highs, lows = np.zeros((2, part.height), np.uint64)
        for column in part.iter_columns():
            plain &= _absorb(column, highs, lows)
        fresh = numbering.add(highs, lows, codes[span])
        firsts.append(span.start + fresh)
        distinct.append(part if len(fresh) == part.height else part[fresh])
    return _Numbered(codes, np.concatenate(firsts), pl.concat(distinct, rechunk=True), plain)


def _comes_in_runs(ids: pl.DataFrame) -> bool:
    """Whether it looks worth finding the runs, by a glance at the middle of the log."""
    return ids.height > 2 * _GLANCE and len(_run_starts(ids.slice(ids.height // 2, _GLANCE))) < _GLANCE // 2


def _runs(ids: pl.DataFrame) -> tuple[Offsets, pl.DataFrame]:
    """Where runs of one id start, and their ids. A run may be cut in two."""

    def within(span: slice) -> tuple[Offsets, pl.DataFrame]:
        heads = _run_starts(part := ids[span])
        return span.start + heads, part[heads]

    heads, parts = zip(*in_threads(within, _spans(ids)), strict=True)
    return np.concatenate(heads), pl.concat(parts, rechunk=True)


def _spans(frame: pl.DataFrame) -> list[slice]:
    """Parts that do not straddle the first column's chunks, which Polars would have to copy together."""
    edges = pairwise(accumulate(frame.to_series().chunk_lengths(), initial=0))
    return [slice(at, min(at + _PART, stop)) for start, stop in edges for at in range(start, stop, _PART)]


def _run_starts(ids: pl.DataFrame) -> Offsets:
    changes = np.zeros(ids.height, np.bool_)
    changes[0] = True
    for column in ids.iter_columns():
        if column.dtype in _WORDS:
            changes[1:] |= np.diff(column.to_numpy()) != 0
        else:
            with string_views(column) as (views, buffers):
                mark_changes(views, buffers, changes)
    return np.flatnonzero(changes)


def _absorb(column: pl.Series, highs: Hashes, lows: Hashes) -> bool:
    """Stir a column into the hashes, and say whether it is known to need no tidying."""
    if column.dtype in _WORDS:
        absorb_numbers(column.to_numpy().astype(np.uint64), highs, lows)
        return True
    with string_views(column) as (views, buffers):
        return absorb_views(views, buffers, highs, lows) or not is_text(column.dtype)
