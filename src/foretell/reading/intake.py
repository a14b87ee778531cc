"""Rows packed as they are read: ids into episodes, labels into codes, and numbers into one array for each column."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any

import numpy as np
import polars as pl

from foretell.kernels.threads import in_threads, spans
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

    def rows(self) -> Rows:
        """The rows as they were read, but for the tidying of ids and labels."""
        columns = [_unpacked(cells, self.plan.wanted[key].kind).alias(key) for key, cells in self.packed.items()]
        if self.grouped is not None:
            ids = self.grouped.ids[self.grouped.owners]
            columns += [cells.alias(key) for key, cells in zip(self.plan.id_keys, ids.iter_columns(), strict=False)]
        frame = self.rest.frame.cast({"order": pl.Int64} if self.rest.frame.schema.get("order") == pl.Int16 else {})
        return replace(self.rest, frame=frame.with_columns(columns))


def take_in(parts: Iterable[Rows], plan: Plan, expected: int) -> Loaded:
    """Pack each part and let it go. `expected` is roughly how many rows there are."""
    states = [] if plan.options.next_state else plan.keys("state")
    keys = [*states, *plan.keys("feature"), "reward", "outcome", "finished", "weight", "by"]
    kinds = {key: plan.wanted[key].kind for key in keys if key in plan.wanted}
    labels = {key: Encoder(expected) for key, kind in kinds.items() if kind is Kind.LABEL}
    numbers = {key: Growing(np.float64, expected) for key in kinds if key not in labels}
    grouper, full, others = Grouper(plan, expected), set(numbers), []

    def pack(rows: Rows) -> None:
        for key, encoder in labels.items():
            encoder.add(rows.frame[key])
        for key, column in numbers.items():
            for chunk in rows.frame[key].cast(pl.Float64).get_chunks():
                column.more(len(chunk))[:] = chunk.to_numpy()
                if chunk.has_nulls():
                    full.discard(key)

    for rows in parts:
        _side_by_side(len(rows), partial(pack, rows), partial(grouper.add, rows) if plan.id_keys else None)
        others.append(replace(rows, frame=_narrowed(rows.frame.drop(*kinds, *plan.id_keys))))
    rest = Rows.join(others)
    grouped, coded = _side_by_side(
        len(rest),
        partial(grouper.finish, rest) if plan.id_keys else None,
        lambda: {key: Coded(*rest.encoded(key, encoder)) for key, encoder in labels.items()},
    )
    return Loaded(plan, grouped, coded | {key: column.array for key, column in numbers.items()}, frozenset(full), rest)


def _side_by_side(rows: int, *jobs: Callable[[], Any] | None) -> list[Any]:
    return in_threads(lambda job: job and call(job), jobs, len(spans(rows, rows / 2)))


def _narrowed(frame: pl.DataFrame) -> pl.DataFrame:
    """Step numbers are nearly always small, and a quarter of the memory is that much quicker to check."""
    if frame.schema.get("order") != pl.Int64 or not frame.height:
        return frame
    steps = frame["order"].to_numpy()
    if steps.view(np.uint64).max() > np.iinfo(np.int16).max:
        return frame
    return frame.replace_column(frame.get_column_index("order"), pl.Series("order", steps.astype(np.int16)))


def _unpacked(cells: Cells, kind: Kind) -> pl.Series:
    if isinstance(cells, Coded):
        return cells.cells()
    return pl.Series(cells, nan_to_null=True).cast(pl.Boolean if kind is Kind.FLAG else pl.Float64)
