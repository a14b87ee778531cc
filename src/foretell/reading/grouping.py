"""Gather the rows of each episode."""

from itertools import count

import numpy as np
import polars as pl

from foretell.kernels.compiling import Indices, Offsets
from foretell.kernels.grouping import gather_rows
from foretell.reading.coding import Numbering, number
from foretell.reading.sequences import Sequences
from foretell.reading.tables.labels import tidy
from foretell.reading.tables.rows import Rows

_GLANCE = 10_000


def group_rows(rows: Rows, names: dict[str, str], ids_per_file: bool) -> Sequences:
    """The episodes by first appearance, each with its rows in file order. `names` maps id keys to column names."""
    ids = rows.frame.select(*names)
    if ids_per_file:
        ids = ids.with_columns(file=rows.files())
    grouped = group_ids(ids)
    distinct = grouped.ids.with_columns(tidy(grouped.ids[key]).alias(key) for key in names)
    for key in names:
        if distinct[key].has_nulls():
            rows.refuse_empty(key, int(grouped.loaded_rows(grouped.starts)[distinct[key].is_null().arg_max()]))
    if not distinct.equals(grouped.ids):
        grouped = group_ids(ids.with_columns(tidy(ids[key]).alias(key) for key in names))
    file = {"file": "_" * max(map(len, names.values())) + "file" if "file" in names.values() else "file"}
    named = grouped.ids.rename(names | file, strict=False)
    return Sequences(grouped.offsets, named, grouped.index, locate=rows.place)


def group_ids(ids: pl.DataFrame) -> Sequences:
    """The rows that share each id."""
    if len(_run_starts(ids.head(_GLANCE))) > _GLANCE // 2:
        codes, firsts = number_rows(ids)
        return _gathered(codes, ids[firsts])
    starts = _run_starts(ids)
    runs = ids[starts]
    offsets = np.append(starts, ids.height)
    codes, firsts = number_rows(runs, expected=runs.height)
    if len(firsts) == runs.height:
        return Sequences(offsets, runs, None)
    return _gathered(np.repeat(codes, np.diff(offsets)), runs[firsts])


def number_rows(frame: pl.DataFrame, expected: int = 0) -> Numbering:
    """Number the distinct rows of a frame. Rows with one hash are compared, so two that differ are never merged."""
    cells = pl.first() if frame.width == 1 else pl.struct(pl.all())
    for seed in count():
        hashes = frame.lazy().select(cells.hash(seed)).collect().to_series().to_numpy(writable=True)
        codes, firsts = numbering = number(hashes, expected)
        if len(firsts) == frame.height or _agree(frame, frame[firsts].rechunk(), codes):
            break
    return numbering


def _agree(frame: pl.DataFrame, distinct: pl.DataFrame, codes: Indices) -> bool:
    return frame.equals(distinct[codes])


def _run_starts(ids: pl.DataFrame) -> Offsets:
    """The rows whose id differs from the one before."""
    changes = pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))
    return ids.lazy().select(changes.arg_true()).collect().to_series().to_numpy().astype(np.int64)


def _gathered(codes: Indices, ids: pl.DataFrame) -> Sequences:
    offsets, index = np.zeros(ids.height + 1, np.int64), np.empty(len(codes), np.int64)
    gather_rows(codes, offsets, index)
    return Sequences(offsets, ids, index)
