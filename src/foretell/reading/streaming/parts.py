"""A log on this machine, as batches of whole episodes."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from typing import Protocol

from foretell import progress
from foretell.episodes.log import Summed
from foretell.kernels.threads import one_ahead
from foretell.reading.plan import Plan
from foretell.reading.streaming.runs import cut_at, find_cuts, without_ids
from foretell.reading.streaming.spilling import Spilled
from foretell.reading.tables.columns import Column, Kind
from foretell.reading.tables.rows import Rows
from foretell.reading.tables.source import Tables

BATCH_ROWS = 1_000_000
_VISITS_PER_PATH = 10


class Parts(Protocol):
    """Batches of rows that hold whole episodes, wherever they are kept."""

    def fold(self, work: Callable[[Rows], Summed]) -> Summed:
        """The sum of `work` over the batches."""

    def __iter__(self) -> Iterator[Rows]:
        """The batches, in any order."""

    def in_order(self) -> Iterator[Rows]:
        """The batches, with episodes in order of first appearance."""


def batch_rows(plan: Plan) -> int:
    """How many rows of the files to hold at once."""
    return max(int(BATCH_ROWS / weight_of_row(plan)), 1)


def weight_of_row(plan: Plan) -> float:
    """The memory that a row takes, beside one with an id, an order, a state and a reward."""
    return max(1.0, len(plan.wanted) / 5) * (_VISITS_PER_PATH if plan.options.path else 1)


class LocalParts:
    """Read straight through if a pass over the ids shows each episode to be one run of rows; otherwise spilled."""

    def __init__(self, tables: Tables, plan: Plan) -> None:
        self._tables, self._plan = tables, plan
        self._expected = tables.estimated_rows()
        self._cuts = self._spilled = None
        if plan.id_keys:
            # The states come too, since they help to tell a totals row.
            names = {key: column for key, column in plan.wanted.items() if column.kind in (Kind.ID, Kind.LABEL)}
            self._cuts = find_cuts(self._reported("Checking the order", self._read(names)), plan)
            if self._cuts is None:
                batches = self._reported("Gathering episodes", self._read(plan.wanted))
                self._spilled = Spilled(batches, self._expected, plan, batch_rows(plan))

    def fold(self, work: Callable[[Rows], Summed]) -> Summed:
        return reduce(operator.add, map(work, self))

    def __iter__(self) -> Iterator[Rows]:
        return self.in_order() if self._spilled is None else self._reported("Reading", self._spilled)

    def in_order(self) -> Iterator[Rows]:
        if self._spilled is not None:
            return self._reported("Reading", self._spilled.in_order())
        batches = self._reported("Reading", self._read(self._plan.wanted))
        return without_ids(batches, self._plan) if self._cuts is None else cut_at(batches, self._cuts)

    def _read(self, wanted: Mapping[str, Column]) -> Iterator[Rows]:
        return self._tables.batches(wanted, self._plan.where, batch_rows(self._plan))

    def _reported(self, stage: str, batches: Iterable[Rows]) -> Iterator[Rows]:
        done = 0
        for rows in one_ahead(batches):
            progress.report(stage, done, max(done, self._expected))
            done += len(rows)
            yield rows
