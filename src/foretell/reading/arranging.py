"""From loaded rows, in any shape and order, to sequences."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from foretell.kernels.threads import in_threads, spans
from foretell.reading.clock import ticks
from foretell.reading.coding import Coded
from foretell.reading.intake import Loaded, take_in
from foretell.reading.ordering import order_rows
from foretell.reading.plan import Plan
from foretell.reading.sequences import Cells, Sequences
from foretell.reading.shapes import from_panel, from_paths, from_transitions, single_rows
from foretell.reading.tables.labels import encode
from foretell.reading.tables.rows import Rows


def arrange(rows: Rows, plan: Plan) -> Sequences:
    """Lay out `rows`, which are whole episodes in file order."""
    return arranged(take_in([rows], plan, len(rows)))


def arranged(loaded: Loaded) -> Sequences:
    """`arrange`, for rows that have been taken in."""
    layout, plan, packed = _layout(loaded), loaded.plan, dict(loaded.packed)
    if plan.clock is not None and plan.clock.key is not None:
        packed["time"] = ticks(loaded.rest.frame[plan.clock.key])
    threads = 1 if layout.scattered is None else len(spans(len(packed), len(layout.scattered)))
    laid_out = in_threads(partial(_laid_out, layout), list(packed.values()), threads)
    columns = layout.columns | dict(zip(packed, laid_out, strict=True))
    if "state0" not in columns:
        columns["state0"] = Coded(np.zeros(layout.offsets[-1], np.int32), pl.Series(["any"]))
    if plan.options.ignore_case:
        columns = {key: _in_lower_case(cells) for key, cells in columns.items()}
    return replace(layout, columns=columns, counts=layout.counts + Counter(rows=len(loaded.rest)), full=loaded.full)


def _laid_out(layout: Sequences, cells: Cells) -> Cells:
    return cells._replace(codes=layout.laid_out(cells.codes)) if isinstance(cells, Coded) else layout.laid_out(cells)


def _layout(loaded: Loaded) -> Sequences:
    rows, plan, options = loaded.rest, loaded.plan, loaded.plan.options
    if options.path:
        return from_paths(rows, plan)
    if options.panel:
        return from_panel(rows, plan)
    if loaded.grouped is not None:
        layout = order_rows(loaded.grouped, rows, plan)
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
