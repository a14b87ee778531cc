"""Deal rows into buckets, so that all rows of an episode meet in one."""

import io
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from foretell.episodes.keys import stable_keys
from foretell.kernels.compiling import Indices, Offsets
from foretell.kernels.threads import in_threads
from foretell.reading.coding import in_order_of_code, offsets_by_code
from foretell.reading.grouping import group_rows
from foretell.reading.plan import Plan
from foretell.reading.tables.rows import Rows

_POSITION = "position"


def buckets_by_id(rows: Rows, plan: Plan, count: int, seed: int = 0) -> Indices:
    """Each row's bucket, from a hash of its id. Another `seed` deals them independently."""
    episodes = group_rows(rows, plan)
    # The seed differs from that of `Episodes.keys`, or a bucket would hold only some of the folds.
    return (stable_keys(episodes.ids, seed) % np.uint64(count)).astype(np.int32).take(episodes.owners)


def deal(rows: Rows, buckets: Indices, count: int) -> list[tuple[int, int, bytes]]:
    """For each bucket that gets rows: the bucket, how many it gets, and those rows packed with their positions."""
    offsets = offsets_by_code(buckets, count)
    index = in_order_of_code(np.arange(len(rows)), buckets, offsets)
    # Categories mean nothing outside the process that made them.
    frame = rows.frame.with_columns(pl.Series(_POSITION, rows.positions)).rechunk()[index]
    frame = frame.with_columns(pl.col(pl.Categorical).cast(pl.String))

    def packed(bucket: int) -> tuple[int, int, bytes]:
        piece, file = frame[int(offsets[bucket]) : int(offsets[bucket + 1])], io.BytesIO()
        piece.write_parquet(file, compression="lz4", statistics=False)
        return bucket, piece.height, file.getvalue()

    return in_threads(packed, np.flatnonzero(np.diff(offsets)).tolist())


def gather(pieces: Iterable[bytes], like: Rows) -> Rows:
    """Packed pieces as rows in file order. All but the rows themselves is as in `like`."""
    if not (scans := [pl.scan_parquet(piece) for piece in pieces]):
        return like
    frame = pl.concat(scans, how="vertical_relaxed").collect()
    positions: Offsets = frame[_POSITION].to_numpy()
    if (positions[1:] < positions[:-1]).any():
        order = positions.argsort(kind="stable")
        frame, positions = frame[order], positions[order]
    return replace(like, frame=frame.drop(_POSITION), spans=[positions])
