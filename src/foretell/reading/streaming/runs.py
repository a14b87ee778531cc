"""Whole episodes from a log in which each is one run of rows. Nothing is written to disk."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from foretell.episodes.keys import stable_keys
from foretell.kernels.compiling import Hashes, Offsets
from foretell.reading.arranging import arrange
from foretell.reading.grouping import group_rows
from foretell.reading.plan import Plan
from foretell.reading.tables.rows import Rows

_MOST_EPISODES = 30_000_000
"""The proof that no id comes back takes 8 bytes an episode, and twice that while it sorts."""


def find_cuts(batches: Iterable[Rows], plan: Plan) -> Offsets | None:
    """The position at which each batch's last episode starts; or None, as soon as some id proves to come back."""
    cuts: list[int] = []
    seen: list[Hashes] = []
    latest, unchecked = None, 0
    for rows in filter(len, batches):
        episodes = group_rows(rows, plan)
        if episodes.scattered is not None:
            return None
        keys = stable_keys(episodes.ids)
        new = keys[1:] if keys[0] == latest else keys
        latest = keys[-1]
        if len(new):
            cuts.append(rows.position(int(episodes.starts[-1])))
            seen.append(new)
            unchecked += len(new)
        if unchecked >= len(seen[0]):
            seen, unchecked = [np.concatenate(seen)], 0
            if not _distinct(seen[0]):
                return None
        if len(seen[0]) + unchecked > _MOST_EPISODES:
            return None
    return np.array(cuts, np.int64) if _distinct(np.concatenate(seen)) else None


def _distinct(keys: Hashes) -> bool:
    keys.sort()
    return not (keys[1:] == keys[:-1]).any()


def cut_at(batches: Iterable[Rows], cuts: Offsets) -> Iterator[Rows]:
    """The same rows, in batches that start at some of the positions `cuts`."""

    def last_cut(rows: Rows) -> int | None:
        cut = cuts[cuts.searchsorted(rows.position(len(rows) - 1), side="right") - 1]
        return bisect_left(range(len(rows)), cut, key=rows.position) if cut >= rows.position(0) else None

    return _recut(batches, last_cut)


def without_ids(batches: Iterable[Rows], plan: Plan) -> Iterator[Rows]:
    """Whole episodes where no id gathers them: each is one row, or a run of transitions."""

    def last_start(rows: Rows) -> int | None:
        runs = arrange(rows, plan)
        return int(runs.loaded_rows(runs.starts)[-1]) or None

    return _recut(batches, last_start) if plan.runs_on else iter(batches)


def _recut(batches: Iterable[Rows], last_start: Callable[[Rows], int | None]) -> Iterator[Rows]:
    """Hold back the rows from each batch's last start of an episode, to go in front of the next batch."""
    held: list[Rows] = []
    for rows in batches:
        start = last_start(rows) if len(rows) else None
        if start is None or not (start or any(map(len, held))):
            held.append(rows)
            continue
        yield Rows.join([*held, rows.take(slice(start))])
        held = [replace(rows.take(slice(start, None)), left_out=Counter())]
    if held:
        yield Rows.join(held)
