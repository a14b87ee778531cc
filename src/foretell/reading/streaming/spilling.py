"""Whole episodes from a log in any order, by way of a temporary file."""

import math
import tempfile
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from foretell.errors import InputError
from foretell.kernels.compiling import Indices, Offsets
from foretell.reading.grouping import group_rows
from foretell.reading.plan import Plan
from foretell.reading.streaming.dealing import buckets_by_id, deal, gather
from foretell.reading.tables.rows import Rows

_MOST_BUCKETS = 256
"""More would make the pieces tiny. A bucket that ends up too large is dealt again."""
_MOST_DEALS = 3
_SAMPLES_PER_BATCH = 200


class Buckets:
    """Rows dealt into a file that has no name: the system frees it however the process ends."""

    def __init__(self, batches: Iterable[Rows], count: int, choose: Callable[[Rows], Indices]) -> None:
        self.sizes = [0] * count
        self._pieces: list[list[tuple[int, int]]] = [[] for _ in range(count)]
        self._lock = threading.Lock()
        outlines = []
        try:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as this object
            weakref.finalize(self, self._file.close)
            for rows in batches:
                outlines.append(rows.outline())
                for bucket, size, packed in deal(rows, choose(rows), count) if len(rows) else ():
                    self._pieces[bucket].append((self._file.tell(), len(packed)))
                    self._file.write(packed)
                    self.sizes[bucket] += size
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"Cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror}. The log is too large "
                "for memory and not in episode order. Set TMPDIR to a folder with more room."
            ) from error
        self.outline = Rows.join(outlines)

    def pieces(self, bucket: int) -> Iterator[bytes]:
        """A bucket's packed rows."""
        for start, length in self._pieces[bucket]:
            with self._lock:
                self._file.seek(start)
                packed = self._file.read(length)
            yield packed


def bucket_count(rows: int, batch_rows: int, most: int | None = None) -> int:
    """How many buckets to deal `rows` into."""
    return min(max(math.ceil(rows / batch_rows), 1), most or _MOST_BUCKETS)


def in_batches(pieces: Iterable[bytes], size: int, like: Rows, plan: Plan, rows: int, deals: int = 1) -> Iterator[Rows]:
    """A bucket of `size` rows as one batch or, if it is far above `rows`, as several."""
    if size <= 1.5 * rows or deals >= _MOST_DEALS:
        yield gather(pieces, like)
        return
    count = bucket_count(size, rows)
    blank = replace(like, left_out=Counter())
    parts = (gather([piece], blank) for piece in pieces)
    buckets = Buckets(_joined(parts, rows), count, lambda batch: buckets_by_id(batch, plan, count, deals))
    yield from _emptied(buckets, like, plan, rows, deals + 1)


def _emptied(buckets: Buckets, like: Rows, plan: Plan, rows: int, deals: int) -> Iterator[Rows]:
    """What was left out of the log is reported once, with the first batch."""
    for bucket, size in enumerate(buckets.sizes):
        if size:
            yield from in_batches(buckets.pieces(bucket), size, like, plan, rows, deals)
            like = replace(like, left_out=Counter())


def _joined(parts: Iterable[Rows], rows: int) -> Iterator[Rows]:
    held: list[Rows] = []
    for part in parts:
        held.append(part)
        if sum(map(len, held)) >= rows:
            yield Rows.join(held)
            held = []
    if held:
        yield Rows.join(held)


class Spilled:
    """Batches of whole episodes, dealt by a hash of their ids."""

    def __init__(self, batches: Iterable[Rows], expected: int, plan: Plan, rows: int) -> None:
        self._plan, self._rows = plan, rows
        count = bucket_count(expected, rows)
        self._buckets = Buckets(batches, count, lambda batch: buckets_by_id(batch, plan, count))

    def __iter__(self) -> Iterator[Rows]:
        return _emptied(self._buckets, self._buckets.outline, self._plan, self._rows, 1)

    def in_order(self) -> Iterator[Rows]:
        """The same episodes by first appearance, for which they are dealt a second time."""
        ordered, like = self._ordered, self._buckets.outline
        for bucket in range(len(ordered.sizes)):
            yield gather(ordered.pieces(bucket), like)
            like = replace(like, left_out=Counter())

    @cached_property
    def _ordered(self) -> Buckets:
        step = max(self._rows // _SAMPLES_PER_BATCH, 1)
        sample = np.sort(np.concatenate([np.sort(self._debuts(rows))[::step] for rows in self]))
        every = max(self._rows // step, 1)
        edges = np.unique(sample[every::every])
        return Buckets(self, len(edges) + 1, lambda rows: edges.searchsorted(self._debuts(rows)).astype(np.int32))

    def _debuts(self, rows: Rows) -> Offsets:
        """For each row, the position at which its episode first appears."""
        episodes = group_rows(rows, self._plan)
        return rows.positions[episodes.loaded_rows(episodes.starts)].take(episodes.owners)
