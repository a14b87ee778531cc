"""Put each episode's rows in order, and refuse an order that the log itself contradicts."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from foretell.errors import InputError
from foretell.kernels.compiling import Offsets
from foretell.kernels.grouping import count_directions, sort_short_episodes
from foretell.kernels.threads import in_threads, spans
from foretell.reading.clock import names_a_time
from foretell.reading.coding import taken
from foretell.reading.plan import Plan
from foretell.reading.sequences import Sequences
from foretell.reading.tables.rows import Rows
from foretell.wording import quoted

_SHORT = 100


def order_rows(grouped: Sequences, rows: Rows, plan: Plan) -> Sequences:
    """The same episodes, with their rows in order."""
    if "order" in plan.wanted:
        grouped = _sorted(grouped, rows.frame["order"], reverse_ties=plan.options.ties == "reverse")
    if len(plan.sources) > 1 and not plan.ids_per_file:
        _check_files(grouped, rows, plan)
    for key in plan.wanted:
        if key.startswith("date") or (key == "clock" and plan.clock is not None):
            _check_dates(grouped, rows, plan, key)
    return grouped


def _sort_keys(column: pl.Series) -> Offsets:
    """Whole numbers that sort as an order column does."""
    keys: Offsets = column.to_numpy()
    if column.dtype.is_float():
        keys = (keys + 0.0).view(np.int64)
        return keys ^ ((keys >> 63) & np.iinfo(np.int64).max)
    return keys.view(f"i{keys.itemsize}")


def _sorted(grouped: Sequences, column: pl.Series, reverse_ties: bool) -> Sequences:
    parts = [_sort_keys(chunk) for chunk in column.get_chunks()]
    falls, ties = _directions(parts, grouped)
    counts = grouped.counts + Counter(falls=falls, rises=len(column) - len(grouped) - falls - ties)
    if not (falls or (ties and reverse_ties)):
        return replace(grouped, counts=counts + Counter(ties=ties))
    offsets, index = grouped.offsets, grouped.laid_out(np.arange(len(column)))
    if reverse_ties:
        index = index[np.repeat(grouped.starts + grouped.lasts, grouped.lengths) - np.arange(len(index))]
    keys = taken(np.concatenate(parts), index).astype(np.int64, copy=False)
    stretches = [offsets[first : last + 1] for first, last in spans(len(grouped), len(keys))]
    in_threads(lambda stretch: sort_short_episodes(keys, index, stretch, _SHORT), stretches)
    for episode in np.flatnonzero(grouped.lengths > _SHORT):
        span = slice(offsets[episode], offsets[episode + 1])
        ranks = np.argsort(keys[span], kind="stable")
        keys[span], index[span] = keys[span][ranks], index[span][ranks]
    ties = int(np.count_nonzero((keys[1:] == keys[:-1]) & grouped.continues()))
    return replace(grouped, moved=index, counts=counts + Counter(ties=ties))


def _directions(parts: list[Offsets], grouped: Sequences) -> tuple[int, int]:
    """How often the key falls, and how often it stays the same, from one row of an episode to its next in the file."""
    start = falls = ties = 0
    if (owners := grouped.scattered) is not None:
        latest = np.full(len(grouped), np.iinfo(np.int64).min)
        for keys in parts:
            fell, tied = count_directions(keys.astype(np.int64), owners[start : start + len(keys)], latest)
            start, falls, ties = start + len(keys), falls + fell, ties + tied
        return falls, ties
    continues, before = grouped.continues(), parts[0][:0]
    for keys in filter(len, parts):
        for run in (np.append(before, keys[0]), keys):  # the step from the part before, then those within this one
            stalls = (run[1:] <= run[:-1]) & continues[start : (start := start + len(run) - 1)]
            if stalled := int(np.count_nonzero(stalls)):
                tied = int(np.count_nonzero((run[1:] == run[:-1]) & stalls))
                falls, ties = falls + stalled - tied, ties + tied
        before = keys[-1:]
    return falls, ties


def _check_files(ordered: Sequences, rows: Rows, plan: Plan) -> None:
    """An id may go on in another file, but not start again there."""
    files = ordered.laid_out(rows.files())
    joins = np.flatnonzero((files[1:] != files[:-1]) & ordered.continues())
    if "order" not in plan.wanted:
        _check_running_on(ordered, rows, joins)
        return
    before, after = (rows.frame["order"].gather(ordered.loaded_rows(side)) for side in (joins, joins + 1))
    repeats = joins[(before == after).to_numpy()]
    column = plan.wanted["order"].name
    dated = rows.frame["order"].dtype.is_temporal()
    if dated or names_a_time(column):
        # Times may tie where one file takes over from another, but not while the two take turns.
        turns = np.bincount(ordered.episodes_of(joins), minlength=len(ordered))
        pairs = np.unique(ordered.episodes_of(joins) * len(plan.sources) + np.maximum(files[joins], files[joins + 1]))
        needed = np.bincount(pairs // len(plan.sources), minlength=len(ordered))
        repeats = repeats[(turns > needed)[ordered.episodes_of(repeats)]]
    if dated:
        ordered.counts.update(overlaps=len(repeats))
    elif len(repeats):
        row = int(repeats[0])
        value = rows.frame["order"][int(ordered.loaded_rows(repeats)[0])]
        raise InputError(
            f"Episode {ordered.episode_name(row)} has {quoted(column)} {value} in both {ordered.place(row)} and "
            f"{ordered.place(row + 1)}. If each file numbers its own episodes, add --ids-per-file; "
            "if the files overlap, give each row once."
        )


def _check_running_on(ordered: Sequences, rows: Rows, joins: Offsets) -> None:
    apart = joins[~rows.run_on(ordered.loaded_rows(joins), ordered.loaded_rows(joins + 1))]
    if len(apart):
        row = int(apart[0])
        raise InputError(
            f"Episode {ordered.episode_name(row)} stops at {ordered.place(row)} and appears again at "
            f"{ordered.place(row + 1)}. If each file numbers its own episodes, add --ids-per-file; "
            "if it is one episode, name the column that orders its rows with --order."
        )


def _check_dates(ordered: Sequences, rows: Rows, plan: Plan, key: str) -> None:
    column = rows.frame[key] if ordered.index is None else rows.frame[key].gather(ordered.index)
    filled = np.flatnonzero(column.is_not_null().to_numpy())
    keys = _sort_keys(column.drop_nulls())
    falls = np.flatnonzero(keys[1:] < keys[:-1])
    falls = falls[ordered.episodes_of(filled[falls]) == ordered.episodes_of(filled[falls + 1])]
    if len(falls):
        before, row = map(int, filled[falls[0] : falls[0] + 2])
        name, order = quoted(plan.wanted[key].name), plan.options.order
        kept = "--order file keeps the rows as they stand" if order is None else f"--order {quoted(order)} ignores it"
        raise InputError(
            f"{ordered.place(row)}: column {name} runs backwards within episode {ordered.episode_name(row)}, from "
            f"{column[before]} to {column[row]}. --order {name} sorts the rows by it; {kept}."
        )
