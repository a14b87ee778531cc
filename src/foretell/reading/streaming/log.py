"""A log that is never held whole."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

from foretell.episodes.episodes import Episodes
from foretell.episodes.log import Summed
from foretell.episodes.origin import Origin
from foretell.errors import InputError
from foretell.reading.arranging import arrange
from foretell.reading.assembly import assemble
from foretell.reading.plan import Plan
from foretell.reading.streaming.parts import Parts
from foretell.reading.summary import Account, conclude
from foretell.reading.survey import Survey, settle, survey
from foretell.reading.tables.rows import Rows, left_out_notes
from foretell.reading.tables.source import Tables


@dataclass(frozen=True)
class _Pass:
    """What a pass over some batches found. `sums` is None while they held no episode."""

    account: Account = field(default_factory=Account)
    left_out: Counter[str] = field(default_factory=Counter)
    sums: Any = None

    def __add__(self, other: _Pass) -> _Pass:
        sums = other.sums if self.sums is None else self.sums if other.sums is None else self.sums + other.sums
        return _Pass(self.account + other.account, self.left_out + other.left_out, sums)


def _summarised(plan: Plan, summarise: Callable[[Episodes], Any], rows: Rows) -> _Pass:
    if not len(rows):
        return _Pass(left_out=rows.left_out)
    made = assemble(arrange(rows, plan), plan)
    return _Pass(made.account, rows.left_out, summarise(made.episodes) if len(made.episodes) else None)


def _surveyed(plan: Plan, rows: Rows) -> Survey:
    return survey(arrange(rows, plan), plan) if len(rows) else Survey()


def _nothing(_: Episodes) -> None:
    return None


class BatchedLog:
    """Each batch goes through the steps of `read`, under settings that a first pass took from the whole log."""

    def __init__(self, tables: Tables, plan: Plan, parts: Parts) -> None:
        self._tables, self._parts = tables, parts
        self.plan = settle(plan, parts.fold(partial(_surveyed, plan))) if plan.needs_survey else plan
        self._origin: Origin | None = None

    @property
    def origin(self) -> Origin:
        """How the log was read. Asked for before any pass, it costs one."""
        return self._origin or self._conclude(self._parts.fold(partial(_summarised, self.plan, _nothing)))

    def fold(self, summarise: Callable[[Episodes], Summed]) -> Summed:
        """The sum of `summarise` over the batches."""
        found = self._parts.fold(partial(_summarised, self.plan, summarise))
        self._conclude(found)
        return cast(Summed, found.sums)

    def batches(self) -> Iterator[Episodes]:
        """The batches, with episodes in order of first appearance."""
        found = _Pass()
        for rows in self._parts.in_order():
            batch = _summarised(self.plan, lambda episodes: episodes, rows)
            found += replace(batch, sums=None)
            if batch.sums is not None:
                yield batch.sums if self._origin is None else replace(batch.sums, origin=self._origin)
        self._conclude(found)

    def row_batches(self) -> Iterator[Rows]:
        """The loaded rows of whole episodes, in any order of batches."""
        return filter(len, self._parts)

    def _conclude(self, found: _Pass) -> Origin:
        if not found.account.counts["rows"]:
            raise self._tables.loader(self.plan.wanted, self.plan.where).no_rows(found.left_out)
        if self._origin is not None and self._origin.rows != found.account.counts["rows"]:
            raise InputError(
                f"{self.plan.sources[-1]} or another file of the log changed while it was in use. "
                "A large log is read more than once, so fit a copy that is not being written to."
            )
        self.plan = replace(self.plan, options=replace(self.plan.options, date_format=self._tables.date_format))
        self._origin = conclude(self.plan, found.account, left_out_notes(found.left_out))
        return self._origin
