"""From a log to values that solve its sums, with the states that have none set aside first."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from operator import add
from typing import cast

import numpy as np
from scipy.sparse import csr_array

from foretell.episodes.episodes import Episodes
from foretell.episodes.labels import Labels
from foretell.episodes.log import Log, Summed
from foretell.episodes.origin import Origin
from foretell.errors import InputError
from foretell.kernels.compiling import Flags, Floats
from foretell.solving.groups import dealt, group_count
from foretell.solving.reachability import on_a_cycle, reaches
from foretell.solving.sums import Sums
from foretell.solving.systems import System
from foretell.solving.tally import Tally, Tallying


@dataclass(frozen=True)
class Solution:
    """One kind of estimate. A state with no visit left holds 0 here, and `known` says not to show it."""

    value: Floats
    visits: Floats
    """The visits that count, after any cutting back."""
    lost: Floats
    """The share of each state's visits that went with the ends of episodes that were cut back."""
    system: System

    @property
    def known(self) -> Flags:
        return (self.visits > 0) & (self.lost <= 0.5 + 1e-12)

    @property
    def shown(self) -> Floats:
        return np.where(self.known, self.value, np.nan)


@dataclass(frozen=True)
class PartlySummed:
    """A log of which some finished episodes are known only by their tally, as in a saved model or a learner.

    Unfinished episodes must be at hand, since they may have to be cut back.
    """

    summed: Tally | None
    at_hand: list[Episodes]
    origin: Origin = field(default_factory=Origin)

    def fold(self, summarise: Callable[[Episodes], Summed]) -> Summed:
        assert isinstance(summarise, Tallying)
        tallies = [summarise(log) for log in self.at_hand if len(log) or self.summed is None]
        if self.summed is not None:
            tallies.insert(0, self.summed if summarise.grouped else replace(self.summed, grouped={}))
        return cast(Summed, reduce(add, tallies))

    def batches(self) -> Iterator[Episodes]:
        raise InputError("This model keeps the sums of its finished episodes, not their rows.")


def solve_log(log: Log, tallying: Tallying) -> tuple[Tally, dict[str, Solution], dict[str, Floats]]:
    """The log's tally; a solution of each kind; and, if asked for, each one's summed errors by state and group."""
    # To read the rows again, once the values are known, takes less time and memory than to keep sums by group.
    reread = tallying.grouped and not isinstance(log, PartlySummed)
    seen, tally, used = _tallies(log, replace(tallying, grouped=False) if reread else tallying)
    seen.census.extremes.check()
    discount = tallying.discount
    solutions = {kind: _solve(tally.totals[kind], seen.totals[kind], discount) for kind in tallying.kinds}
    values = {kind: solution.value for kind, solution in solutions.items()}
    if not reread:
        return tally, solutions, {kind: sums.errors(values[kind], discount) for kind, sums in tally.grouped.items()}
    groups = group_count(len(tally.labels), tally.totals["ce"].links.nnz)
    errors = log.fold(partial(_errors, used, tally.labels, values, groups))
    return tally, solutions, dict(zip(values, errors, strict=True))


def _errors(tallying: Tallying, labels: Labels, values: dict[str, Floats], groups: int, batch: Episodes) -> Floats:
    """A batch's summed errors by kind, state of the whole log, and group."""
    places = slice(None) if batch.labels is labels else labels.locate(batch.labels)
    deals, errors = dealt(batch, groups), np.zeros((len(values), len(labels), groups))
    for at, (kind, value) in enumerate(values.items()):
        errors[at, places] = tallying.gathering(batch, kind).errors(deals, value[places])
    return errors


def _tallies(log: Log, tallying: Tallying) -> tuple[Tally, Tally, Tallying]:
    """The tally of the whole log; that of the log cut back to states with a value; and how that one was made."""
    seen = tally = log.fold(tallying)
    if not seen.census.unfinished:
        return seen, tally, tallying

    def without(valueless: dict[str, Flags]) -> tuple[Tally, Tallying]:
        labels = {kind: seen.labels.take(np.flatnonzero(flags)) for kind, flags in valueless.items()}
        again = log.fold(cutting := replace(tallying, valueless=labels))
        return again.moved(seen.labels.locate(again.labels), seen.labels), cutting

    steps, ends = seen.totals["ce"].links.real, seen.census.endings > 0
    # Under a discount, going round for ever is worth something too.
    dead_ends = ~reaches(steps, ends | on_a_cycle(steps) if tallying.discount < 1 else ends)
    valueless = dict.fromkeys(seen.totals, dead_ends)
    if dead_ends[steps.indices].any():
        tally, tallying = without(valueless)
    # Monte Carlo skips from a visit to where its episode stopped, which can close a loop that the steps do not.
    loops = {kind: _trapped(sums) for kind, sums in tally.totals.items() if kind != "ce"}
    if any(trapped[tally.totals[kind].links.indices].any() for kind, trapped in loops.items()):
        tally, tallying = without(valueless | loops)
    return seen, tally, tallying


def _trapped(sums: Sums) -> Flags:
    return ~reaches(sums.links, sums.own[1, 0] > 0)


def _visits(sums: Sums, discount: float) -> Floats:
    return np.asarray(sums.own[1, 0] + discount * sums.links.sum(axis=1).real)


def _solve(sums: Sums, uncut: Sums, discount: float) -> Solution:
    earned, leak = sums.own[:, 0]
    visits = _visits(sums, discount)
    seen = visits if sums is uncut else _visits(uncut, discount)
    links = csr_array((discount * sums.links.data.real, sums.links.indices, sums.links.indptr), sums.links.shape)
    system = System(links, np.where(visits > 0, leak, 1.0))
    lost = np.divide(seen - visits, seen, out=np.zeros(len(seen)), where=seen - visits > 1e-12 * seen)
    return Solution(system.solve(earned), visits, lost, system)
