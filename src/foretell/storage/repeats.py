"""Rows of several files that tell of the same event.

A file's nth row with some id, order value and state tells of the same event as any other file's nth. Such rows are one
telling.
"""

from itertools import filterfalse

import numpy as np
import polars as pl

from foretell.kernels.compiling import Flags
from foretell.reading.tables.columns import Kind
from foretell.storage.keyed import REFIT, Keyed, cell_keys, names_event
from foretell.wording import quoted


def find_repeats(pool: Keyed, old_files: int) -> tuple[Keyed, Flags]:
    """The rows with any blanks filled from their repeats, and which are the repeats. The old files count as one."""
    grouped = pool.grouped
    files = np.maximum(pool.rows.files(), old_files - 1)
    in_several_files = files[grouped.loaded_rows(grouped.starts)] != files[grouped.loaded_rows(grouped.lasts)]
    shared, rows = pool.among(in_several_files), np.flatnonzero(in_several_files[pool.owners])
    events, files = shared.events, files[rows]
    tellings = events + shared.twins(events, files).earlier.astype(np.uint64)
    twins = shared.twins(tellings)
    repeats = np.flatnonzero(twins.earlier)
    altered = repeats[shared.prints[repeats] != shared.prints[twins.firsts[repeats]]]
    if len(altered):
        facts = shared.frame.with_columns(row=rows, file=files, event=events, telling=tellings, print=shared.prints)
        alike = facts.filter(facts["event"].is_in(pl.Series(events[altered]).implode()))
        pool = _filled(pool, _without_partial_copies(pool, alike))
    repeated = np.zeros(len(pool), np.bool_)
    repeated[rows[repeats]] = True
    return pool, repeated


def _without_partial_copies(pool: Keyed, alike: pl.DataFrame) -> pl.DataFrame:
    """Where a file has only some of the rows that share an id, time and state, each must be an exact copy."""
    sized = alike.with_columns(size=pl.len().over("event", "file"))
    partial = sized.select(pl.col("size") < pl.col("size").cum_max().over("event")).to_series()
    copies, whole = alike.filter(partial), alike.filter(~partial)
    unknown = copies["row"].filter(~copies["print"].is_in(whole["print"].implode()))
    if len(unknown):
        pool.refuse(unknown[0], f"has several rows with this time and state, and this is not one of them. {REFIT}")
    return whole


def _filled(pool: Keyed, alike: pl.DataFrame) -> Keyed:
    """Give a telling's rows its one value in each column. An export of an open episode may have had a blank or a 0."""
    frame = pool.frame
    for key in filterfalse(names_event, cell_keys(pool.plan)):
        cell, column = pl.col(key), pool.plan.wanted[key]
        # Two rewards at one time could be two events.
        zero_is_blank = column.kind in (Kind.FLAG, Kind.OUTCOME) and not (key == "reward" and pool.timed)
        told = pl.when(cell.cast(pl.Float64) != 0).then(cell) if zero_is_blank else cell
        first_told, first_cell = (each.first(ignore_nulls=True).over("telling") for each in (told, cell))
        found = alike.select("row", changed=told != first_told, filled=pl.coalesce(first_told, first_cell))
        if len(changed := found["row"].filter(found["changed"])):
            name = quoted(column.name)
            pool.refuse(changed[0], f"had a row with the same order value and state but another {name}. {REFIT}")
        frame = frame.with_columns(frame[key].clone().scatter(found["row"], found["filled"]))
    return Keyed(pool.plan, frame, pool.owners, pool.episodes)
