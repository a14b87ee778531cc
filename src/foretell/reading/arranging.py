"""From loaded rows, in any shape and order, to sequences."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from foretell.kernels.threads import in_threads, spans
from foretell.reading.clock import ticks
from foretell.reading.coding import Coded
from foretell.reading.grouping import group_rows
from foretell.reading.ordering import order_rows
from foretell.reading.plan import Plan
from foretell.reading.sequences import Cells, Sequences
from foretell.reading.shapes import cells_of, from_panel, from_paths, from_transitions, single_rows, take
from foretell.reading.tables.labels import encode
from foretell.reading.tables.rows import Rows


def arrange(rows: Rows, plan: Plan) -> Sequences:
    """Lay out `rows`, which are whole episodes in file order."""
    threads = len(spans(len(rows), len(rows)))
    jobs: list[Callable[[], Any]] = [partial(_layout, rows, plan), partial(_columns, rows, plan)]
    layout, loaded = in_threads(lambda job: job(), jobs, threads)
    columns = layout.columns | {key: take(cells, layout.index) for key, cells in loaded.items()}
    if "state0" not in columns:
        columns["state0"] = Coded(np.zeros(layout.offsets[-1], np.int32), pl.Series(["any"]))
    if plan.options.ignore_case:
        columns = {key: _in_lower_case(cells) for key, cells in columns.items()}
    layout.counts.update(rows=len(rows))
    arranged: Sequences = replace(layout, columns=columns)
    return arranged


def _columns(rows: Rows, plan: Plan) -> dict[str, Cells]:
    """The columns that have one cell per loaded row, whatever the log's shape."""
    states = [] if plan.options.next_state else plan.keys("state")
    keys = [*states, *plan.keys("feature"), "reward", "outcome", "finished", "weight", "by"]
    columns = {key: cells_of(rows, plan, key) for key in keys if key in plan.wanted}
    if plan.clock is not None and plan.clock.key is not None:
        columns["time"] = ticks(rows.frame[plan.clock.key])
    return columns


def _layout(rows: Rows, plan: Plan) -> Sequences:
    options = plan.options
    if options.path:
        return from_paths(rows, plan)
    if options.panel:
        return from_panel(rows, plan)
    if plan.id_keys:
        layout = order_rows(group_rows(rows, plan), rows, plan)
    elif plan.runs_on:
        layout = order_rows(_whole_files(rows), rows, replace(plan, options=replace(options, ids_per_file=True)))
    else:
        return single_rows(rows)
    return from_transitions(layout, rows, plan) if options.next_state or options.terminated else layout


def _whole_files(rows: Rows) -> Sequences:
    files = rows.files()
    starts = np.flatnonzero(np.diff(files, prepend=-1))
    return Sequences(np.append(starts, len(rows)), pl.DataFrame({"file": files[starts]}), None, locate=rows.place)


def _in_lower_case(cells: Cells) -> Cells:
    if not isinstance(cells, Coded) or cells.values.dtype != pl.String:
        return cells
    merged, values = encode(cells.values.str.to_lowercase())
    return Coded(np.append(merged, np.int32(-1))[cells.codes], values)
