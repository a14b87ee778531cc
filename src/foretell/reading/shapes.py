"""Logs that do not have one row per visit: paths, wide panels and transition tables."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from foretell.episodes.arrays import running_offsets
from foretell.errors import InputError
from foretell.kernels.compiling import Flags, Offsets
from foretell.reading.coding import Coded, numbers_of, taken
from foretell.reading.plan import Plan
from foretell.reading.sequences import Cells, Sequences
from foretell.reading.tables.columns import Kind
from foretell.reading.tables.labels import encode
from foretell.reading.tables.rows import Rows
from foretell.wording import quoted


def cells_of(rows: Rows, plan: Plan, *keys: str) -> Cells:
    """Loaded columns of one kind, end to end."""
    if plan.wanted[keys[0]].kind != Kind.LABEL:
        return numbers_of(pl.concat([rows.frame[key].cast(pl.Float64) for key in keys]))
    parts = [Coded(*rows.labels(key)) for key in keys]
    if len(parts) == 1:
        return parts[0]
    merged, values = encode(
        pl.concat([part.values.to_frame("label") for part in parts], how="vertical_relaxed")["label"]
    )
    starts = running_offsets(np.array([len(part.values) for part in parts]))
    # The last entry sends an empty cell's -1 to -1.
    tables = [np.append(merged[start:stop], np.int32(-1)) for start, stop in pairwise(starts)]
    return Coded(np.concatenate([table[part.codes] for table, part in zip(tables, parts, strict=True)]), values)


def take(cells: Cells, index: Offsets) -> Cells:
    """Some rows of a column."""
    return Coded(taken(cells.codes, index), cells.values) if isinstance(cells, Coded) else taken(cells, index)


def single_rows(rows: Rows) -> Sequences:
    """Each row as an episode of its own."""
    return Sequences(np.arange(len(rows) + 1), pl.DataFrame({"row": rows.positions}), None, locate=rows.place)


def from_paths(rows: Rows, plan: Plan) -> Sequences:
    """One episode per path; with counts, one that was won and one that was lost."""
    codes, paths = rows.labels("path")
    steps = paths.cast(pl.String).str.replace_all("->|→", ">").str.split(">")
    states = Coded(*encode(steps.explode()))
    sizes = steps.list.len().to_numpy().astype(np.int64)
    firsts = running_offsets(sizes)
    if (states.codes < 0).any():
        path = int(np.searchsorted(firsts, (states.codes < 0).argmax(), side="right")) - 1
        raise InputError(
            f"{rows.place(int((codes == path).argmax()))}: the path {quoted(paths[path])} has an empty step. "
            'Write it as "a > b > c".'
        )
    sources, ids = np.arange(len(rows)), _row_ids(rows, plan)
    counted: dict[str, Cells] = {}
    if plan.options.won:
        sources, won = np.repeat(sources, 2), np.tile([1.0, 0.0], len(rows))
        ids = ids[sources].with_columns(pl.Series("won or lost", won == 1))
        weights = rows.frame.select("won", "lost").to_numpy(order="c").ravel()
        counted = {"outcome": won.repeat(sizes[codes[sources]]), "weight": weights.repeat(sizes[codes[sources]])}
    lengths = sizes[codes[sources]]
    offsets = running_offsets(lengths)
    places = np.arange(offsets[-1]) - offsets[:-1].repeat(lengths)
    columns: dict[str, Cells] = {
        "state0": take(states, firsts[codes[sources]].repeat(lengths) + places),
        "time": places.astype(np.float64),
        **counted,
    }
    return Sequences(offsets, ids, sources.repeat(lengths), columns, locate=rows.place)


def from_panel(rows: Rows, plan: Plan) -> Sequences:
    """One episode per row, from its first filled period to its last."""
    keys = plan.keys("panel")
    cells = cells_of(rows, plan, *keys)
    filled = ~_empty(cells).reshape(len(keys), len(rows)).T
    lengths = filled.sum(axis=1)
    sources, periods = np.nonzero(filled)
    if len(holes := np.flatnonzero((np.diff(periods) > 1) & (np.diff(sources) == 0))):
        raise InputError(
            f"{rows.place(int(sources[holes[0]]))}: column {quoted(plan.options.panel[periods[holes[0]] + 1])} is "
            "empty between two periods that are not. Fill the cell, or filter the row with --where."
        )
    columns: dict[str, Cells] = {
        "state0": take(cells, periods * len(rows) + sources),
        "time": periods.astype(np.float64),
    }
    ids = _row_ids(rows, plan).filter(lengths > 0)
    panel = Sequences(running_offsets(lengths[lengths > 0]), ids, sources, columns, locate=rows.place)
    panel.counts.update(blank=int((lengths == 0).sum()))
    return panel


def from_transitions(runs: Sequences, rows: Rows, plan: Plan) -> Sequences:
    """Cut runs of transitions wherever one ends an episode or the next does not start where it arrived."""
    size = len(rows)
    index = np.arange(size) if runs.index is None else runs.index
    terminated, stops = _flags(rows, "terminated")[index], _flags(rows, "truncated")[index]
    both = [cells_of(rows, plan, *keys) for keys in zip(plan.keys("state"), plan.keys("next_state"), strict=False)]
    arrives = np.full(size, bool(both))
    for cells in both:
        plain = cells.codes if isinstance(cells, Coded) else cells
        stops[:-1] |= plain[size + index[:-1]] != plain[index[1:]]
        arrives &= ~_empty(cells)[size + index]
    if plan.options.terminated is None:
        terminated = ~arrives & ~_flags(rows, "truncated")[index]
    stops[runs.lasts] = True
    lasts = np.flatnonzero(stops | terminated)
    extra = arrives[lasts]
    lengths = np.diff(lasts, prepend=-1)
    picked = np.insert(np.arange(size), lasts[extra] + 1, lasts[extra])
    places = np.insert(index, lasts[extra] + 1, size + index[lasts[extra]])
    firsts = lasts - lengths + 1
    ids = pl.DataFrame({"row": rows.positions[index[firsts]]}) if plan.runs_on else runs.ids[runs.episodes_of(firsts)]
    return replace(
        runs,
        offsets=running_offsets(lengths + extra),
        ids=ids,
        moved=index[picked],
        columns={f"state{i}": take(cells, places) for i, cells in enumerate(both)},
        finished=terminated[lasts],
        landed=extra & terminated[lasts],
    )


def _row_ids(rows: Rows, plan: Plan) -> pl.DataFrame:
    names = dict(zip(plan.keys("episode"), plan.options.episode, strict=True))
    return rows.frame.select(*names).rename(names) if names else pl.DataFrame({"row": rows.positions})


def _flags(rows: Rows, key: str) -> Flags:
    if key not in rows.frame.columns:
        return np.zeros(len(rows), np.bool_)
    return rows.frame[key].fill_null(False).to_numpy()


def _empty(cells: Cells) -> Flags:
    return cells.codes < 0 if isinstance(cells, Coded) else np.isnan(cells)
