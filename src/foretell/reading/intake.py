"""Rows packed as they are read: ids into episodes, labels into codes, and numbers into one array for each column."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from foretell.reading.coding import Coded
from foretell.reading.grouping import Grouper
from foretell.reading.plan import Plan
from foretell.reading.sequences import Cells, Sequences
from foretell.reading.tables.columns import Kind
from foretell.reading.tables.labels import Encoder
from foretell.reading.tables.pieces import Growing
from foretell.reading.tables.rows import Rows


@dataclass(frozen=True)
class Loaded:
    """Whole episodes, in file order."""

    plan: Plan
    grouped: Sequences | None
    """The episodes, where the plan has ids."""
    packed: dict[str, Cells]
    """The columns that have one cell per loaded row, whatever the log's shape."""
    full: frozenset[str]
    """Those of numbers that have no empty cell."""
    rest: Rows
    """All other columns."""


def take_in(parts: Iterable[Rows], plan: Plan, expected: int) -> Loaded:
    """Pack each part and let it go. `expected` is roughly how many rows there are."""
    states = [] if plan.options.next_state else plan.keys("state")
    keys = [*states, *plan.keys("feature"), "reward", "outcome", "finished", "weight", "by"]
    kinds = {key: plan.wanted[key].kind for key in keys if key in plan.wanted}
    labels = {key: Encoder(expected) for key, kind in kinds.items() if kind is Kind.LABEL}
    numbers = {key: Growing(np.float64, expected) for key in kinds if key not in labels}
    grouper, steps, full, others = Grouper(plan, expected), Growing(np.int16, expected), set(numbers), []

    def pack(rows: Rows) -> None:
        for key, encoder in labels.items():
            encoder.add(rows.frame[key])
        for key, column in numbers.items():
            for chunk in rows.frame[key].cast(pl.Float64).get_chunks():
                column.extend(chunk.to_numpy())
                if chunk.has_nulls():
                    full.discard(key)

    # Ids take about as long as all the other columns together, so they have a thread of their own.
    with ThreadPoolExecutor(1) as thread:
        start = thread.submit
        grouping = start(lambda: None)
        for rows in parts:
            if plan.id_keys:
                grouping.result()
                grouping = start(grouper.add, rows)
            pack(rows)
            left = [_narrowed(each, steps) for each in rows.frame if each.name not in (*kinds, *plan.id_keys)]
            others.append(replace(rows, frame=pl.DataFrame(left or None, height=len(rows))))
        grouping.result()
        rest = Rows.join(others)
        finishing = start(lambda: grouper.finish(rest) if plan.id_keys else None)
        coded = {key: Coded(*rest.encoded(key, encoder)) for key, encoder in labels.items()}
        grouped = finishing.result()
    return Loaded(plan, grouped, coded | {key: column.array for key, column in numbers.items()}, frozenset(full), rest)


def _narrowed(column: pl.Series, room: Growing) -> pl.Series:
    """Step numbers are nearly always small, and then a quarter of the memory will do."""
    if column.name != "order" or column.dtype != pl.Int64:
        return column
    start = len(room.array)
    for steps in map(pl.Series.to_numpy, column.get_chunks()):
        if steps.view(np.uint64).max(initial=0) > np.iinfo(np.int16).max:
            return column
        room.extend(steps)
    return pl.Series("order", room.array[start:])
