"""Rows a piece at a time, so that each is worked on while it is in the processor's cache, and only results are kept.

Many of a frame's own methods hand their work to Polars' threads, where it queues behind the reading of the file. The
functions here do the same on the caller's thread.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

from foretell.episodes.views import buffered_bytes
from foretell.kernels.compiling import Offsets

_SCRAP_ROWS, _MOST_ROWS = 1 << 15, 1 << 17
_MOST_ROOM = 1 << 27
_MOST_WASTE = 8


def pieces(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The same rows, cut where Polars has cut them already, so that only scraps are copied together."""
    held: list[pl.DataFrame] = []
    count = 0
    for frame in frames:
        for start, stop in pairwise(accumulate(frame.to_series().chunk_lengths(), initial=0)):
            for at in range(start, stop, _MOST_ROWS):
                piece = frame.slice(at, min(_MOST_ROWS, stop - at))
                scrap = piece.height < _SCRAP_ROWS
                if held and (not scrap or count + piece.height > _MOST_ROWS):
                    yield _joined(held)
                    held, count = [], 0
                if scrap:
                    held.append(piece)
                    count += piece.height
                else:
                    yield piece
    if held:
        yield _joined(held)


def _joined(frames: list[pl.DataFrame]) -> pl.DataFrame:
    return frame_of([column.rechunk() for column in columns_of(reduce(pl.DataFrame.vstack, frames))])


def columns_of(frame: pl.DataFrame) -> list[pl.Series]:
    return [frame.to_series(place) for place in range(frame.width)]


def frame_of(columns: Sequence[pl.Series]) -> pl.DataFrame:
    return columns[0].to_frame().hstack(list(columns[1:]))


def rows_at(frame: pl.DataFrame, rows: Offsets) -> pl.DataFrame:
    """Some rows, to be kept after the others have gone."""
    index = pl.Series(rows.astype(np.uint32))
    return frame_of([_detached(column[index]) for column in columns_of(frame)])


def _detached(column: pl.Series) -> pl.Series:
    """A few strings would keep all of their neighbours in memory. Adding nothing to them makes a copy."""
    wasteful = column.dtype == pl.String and buffered_bytes(column) > _MOST_WASTE * column.estimated_size()
    return column + "" if wasteful else column


class Growing:
    """An array that is filled from the front. Room that is never written costs no memory."""

    def __init__(self, dtype: DTypeLike, expected: int) -> None:
        self._room: NDArray[Any] = np.empty(min(expected + expected // 4, _MOST_ROOM), dtype)
        self._size = 0

    @property
    def array(self) -> NDArray[Any]:
        return self._room[: self._size]

    def more(self, count: int) -> NDArray[Any]:
        """The next `count` entries, for the caller to fill."""
        if self._size + count > len(self._room):
            filled, self._room = self.array, np.empty(2 * (self._size + count), self._room.dtype)
            self._room[: self._size] = filled
        self._size += count
        return self._room[self._size - count : self._size]

    def extend(self, entries: NDArray[Any]) -> None:
        self.more(len(entries))[:] = entries
