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
from foretell.reading.tables.pieces import Growing, frame_of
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
    grouper, packer = Grouper(plan, expected), _Packer(plan, expected)
    # Ids take about as long as all the other columns together, so they have a thread of their own.
    with ThreadPoolExecutor(1) as thread:
        grouping = thread.submit(lambda: None)
        for rows in parts:
            if plan.id_keys:
                grouping.result()
                grouping = thread.submit(grouper.add, rows)
            packer.add(rows)
        grouping.result()
        rest = Rows.join(packer.rest)
        grouped = thread.submit(lambda: grouper.finish(rest) if plan.id_keys else None)
        packed = packer.finish(rest)
        return Loaded(plan, grouped.result(), packed, frozenset(packer.full), rest)


class _Packer:
    """Takes all columns but the ids, a part at a time."""

    def __init__(self, plan: Plan, expected: int) -> None:
        states = [] if plan.options.next_state else plan.keys("state")
        keys = [*states, *plan.keys("feature"), "reward", "outcome", "finished", "weight", "by"]
        kinds = {key: plan.wanted[key].kind for key in keys if key in plan.wanted}
        self._labels = {key: Encoder(expected) for key, kind in kinds.items() if kind is Kind.LABEL}
        self._numbers = {key: Growing(np.float64, expected) for key in kinds if key not in self._labels}
        self._steps, self._taken = Growing(np.int16, expected), {*kinds, *plan.id_keys}
        self.full = set(self._numbers)
        self.rest: list[Rows] = []

    def add(self, rows: Rows) -> None:
        column = rows.frame.get_column
        for key, encoder in self._labels.items():
            encoder.add(column(key))
        for key, numbers in self._numbers.items():
            for chunk in column(key).cast(pl.Float64).get_chunks():
                numbers.extend(chunk.to_numpy())
            if column(key).has_nulls():
                self.full.discard(key)
        rest = [self._narrowed(column(key)) for key in rows.frame.columns if key not in self._taken]
        self.rest.append(replace(rows, frame=frame_of(rest) if rest else pl.DataFrame(height=len(rows))))

    def finish(self, rest: Rows) -> dict[str, Cells]:
        coded = {key: Coded(*rest.encoded(key, encoder)) for key, encoder in self._labels.items()}
        return coded | {key: numbers.array for key, numbers in self._numbers.items()}

    def _narrowed(self, column: pl.Series) -> pl.Series:
        """Step numbers are nearly always small, and then a quarter of the memory will do."""
        if column.name != "order" or column.dtype != pl.Int64:
            return column
        start = len(self._steps.array)
        for steps in map(pl.Series.to_numpy, column.get_chunks()):
            if steps.view(np.uint64).max(initial=0) > np.iinfo(np.int16).max:
                return column
            self._steps.extend(steps)
        return pl.Series("order", self._steps.array[start:])
