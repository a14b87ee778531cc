"""Put each episode's rows in order, and refuse an order that the log itself contradicts."""

from dataclasses import replace

import numpy as np
import polars as pl

from foretell.errors import InputError, quoted
from foretell.kernels.compiling import Offsets
from foretell.kernels.grouping import count_directions, sort_short_episodes
from foretell.reading.clock import names_a_time
from foretell.reading.plan import Plan
from foretell.reading.sequences import Sequences
from foretell.reading.tables.rows import Rows

_SHORT = 100


def order_rows(grouped: Sequences, rows: Rows, plan: Plan) -> Sequences:
    """The same episodes, with their rows in order."""
    if "order" in plan.wanted:
        keys = sort_keys(rows.frame["order"])
        keys = keys if grouped.index is None else keys[grouped.index]
        grouped = sorted_by(grouped, keys, reverse_ties=plan.options.ties == "reverse")
    if len(plan.sources) > 1 and not plan.ids_per_file:
        _check_files(grouped, rows, plan)
    for key in plan.wanted:
        if key.startswith("date") or (key == "clock" and plan.clock is not None):
            _check_dates(grouped, rows, plan, key)
    return grouped


def sort_keys(column: pl.Series) -> Offsets:
    """Whole numbers that sort as a column of numbers or dates does."""
    if not column.dtype.is_float():
        return column.to_physical().cast(pl.Int64).to_numpy(writable=True)
    bits: Offsets = (column.to_numpy() + 0.0).view(np.int64)
    return bits ^ ((bits >> 63) & np.iinfo(np.int64).max)


def sorted_by(grouped: Sequences, keys: Offsets, reverse_ties: bool = False) -> Sequences:
    """The episodes with their rows sorted by `keys`, which are sorted in place."""
    offsets, index, counts = grouped.offsets, grouped.index, grouped.counts.copy()
    falls, ties = count_directions(keys, offsets)
    rises = len(keys) - len(grouped) - falls - ties
    counts.update(falls=falls, rises=rises)
    if falls or (ties and reverse_ties):
        index = np.arange(len(keys)) if index is None else index
        if reverse_ties:
            mirror = np.repeat(grouped.starts + grouped.lasts, grouped.lengths) - np.arange(len(keys))
            keys, index = keys[mirror], index[mirror]
        sort_short_episodes(keys, index, offsets, _SHORT)
        for episode in np.flatnonzero(grouped.lengths > _SHORT):
            span = slice(offsets[episode], offsets[episode + 1])
            ranks = np.argsort(keys[span], kind="stable")
            keys[span], index[span] = keys[span][ranks], index[span][ranks]
        ties = count_directions(keys, offsets)[1]
    counts.update(ties=ties)
    return replace(grouped, index=index, order=keys, counts=counts)


def _check_files(ordered: Sequences, rows: Rows, plan: Plan) -> None:
    """An id may go on in another file, but not start again there."""
    files = rows.files() if ordered.index is None else rows.files()[ordered.index]
    joins = np.flatnonzero((files[1:] != files[:-1]) & ordered.continues())
    if ordered.order is None:
        _check_running_on(ordered, joins)
        return
    repeats = joins[ordered.order[joins] == ordered.order[joins + 1]]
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


def _check_running_on(ordered: Sequences, joins: Offsets) -> None:
    apart = joins[ordered.loaded_rows(joins) + 1 != ordered.loaded_rows(joins + 1)]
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
    keys = sort_keys(column.drop_nulls())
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
