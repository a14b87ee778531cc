"""Hashes by which a saved model knows an episode, a row or a file again. They never change between releases."""

import numpy as np
import polars as pl

from foretell.episodes.keys import stable_keys
from foretell.kernels.compiling import Hashes
from foretell.kernels.hashing import absorb_text
from foretell.reading.clock import ticks
from foretell.reading.grouping import group_rows
from foretell.reading.plan import Plan
from foretell.reading.tables.columns import Kind
from foretell.reading.tables.rows import Rows

EPISODE = ["key", "check"]
"""Two independent hashes of an id, which together stand for it."""

_CHECK_SEED = 0x243F6A8885A308D3


def with_keys(rows: Rows, plan: Plan) -> pl.DataFrame:
    """The rows' frame, with each one's position and the hashes of its id. Only `key` depends on --ids-per-file."""
    grouped = group_rows(rows, plan)
    owners = grouped.owners
    check = stable_keys(grouped.ids[:, : len(plan.id_keys)], _CHECK_SEED)
    return rows.frame.with_columns(key=stable_keys(grouped.ids)[owners], check=check[owners], position=rows.positions)


def as_rows(frame: pl.DataFrame, plan: Plan) -> Rows:
    """A frame that has its rows' positions, as loaded rows."""
    return Rows(frame, [frame["position"].to_numpy()], plan.sources, plan.wanted)


def with_prints(frame: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """Add `event`, a hash of each row's id, order and state, and `print`, a hash of all that is read from it.

    A CSV file and its Parquet copy get the same hashes.
    """
    rows, hashes = as_rows(frame, plan), frame["check"].to_numpy().copy()
    keys = cell_keys(plan)
    telling = [key for key in keys if key == "order" or key.startswith("state")]
    for key in telling:
        _stir(hashes, _bits(rows, key))
    event = hashes.copy()
    for key in keys:
        if key not in telling:
            _stir(hashes, _bits(rows, key))
    return frame.with_columns(event=event, print=hashes)


def cell_keys(plan: Plan) -> list[str]:
    """The columns that a fit uses, but for the id."""
    return sorted(key for key, column in plan.wanted.items() if column.kind not in (Kind.ID, Kind.LOOSE_TIME))


def occurrences(frame: pl.DataFrame, *columns: str) -> pl.Series:
    """How many earlier rows have the same cells in these columns, of which the first is a hash."""
    counts = np.zeros(frame.height, np.uint64)
    twins = frame.select(*columns).with_row_index().filter(pl.col(columns[0]).is_duplicated())
    counts[twins["index"].to_numpy()] = twins.select(pl.int_range(pl.len()).over(columns)).to_series().to_numpy()
    return pl.Series("occurrence", counts)


def short_prints(frame: pl.DataFrame, *within: str) -> pl.Series:
    """32 bits per row, which tell it from the other rows of its episode, its identical twins included."""
    hashes = frame["print"].to_numpy() + occurrences(frame, "print", "key", *within).to_numpy()
    return pl.Series("prints", hashes.astype(np.uint32))


def _bits(rows: Rows, key: str) -> Hashes:
    if rows.wanted[key].kind is Kind.LABEL:
        codes, labels = rows.labels(key)
        return np.append(stable_keys(labels.to_frame()), np.uint64(0))[codes]
    column = rows.frame[key]
    numbers = ticks(column.fill_null(False) if column.dtype == pl.Boolean else column)
    return np.where(np.isnan(numbers), np.inf, numbers + 0.0).view(np.uint64)


def _stir(hashes: Hashes, bits: Hashes) -> None:
    absorb_text(np.frombuffer(bits.astype("<u8").tobytes(), np.uint8), np.full(len(bits), 8), hashes)
