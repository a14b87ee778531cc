"""From a log to values that solve its sums, with the states that have none set aside first."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from foretell.episodes.log import Log
from foretell.kernels.compiling import Flags, Floats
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


def solve_log(log: Log, tallying: Tallying) -> tuple[Tally, dict[str, Solution]]:
    """The log's tally and a solution of each kind. It takes a further pass if episodes stop in valueless states."""
    discount = tallying.discount
    seen = tally = log.fold(tallying)

    def without(valueless: dict[str, Flags]) -> Tally:
        labels = {kind: seen.labels.take(np.flatnonzero(flags)) for kind, flags in valueless.items()}
        again = log.fold(replace(tallying, valueless=labels))
        return again.moved(seen.labels.locate(again.labels), seen.labels)

    if seen.census.unfinished:
        steps, ends = seen.totals["ce"].links.real, seen.census.endings > 0
        # Under a discount, going round for ever is worth something too.
        dead_ends = ~reaches(steps, ends | on_a_cycle(steps) if discount < 1 else ends)
        valueless = dict.fromkeys(seen.totals, dead_ends)
        if dead_ends[steps.indices].any():
            tally = without(valueless)
        # Monte Carlo skips from a visit to where its episode stopped, which can close a loop that the steps do not.
        loops = {kind: _trapped(sums) for kind, sums in tally.totals.items() if kind != "ce"}
        if any(trapped[tally.totals[kind].links.indices].any() for kind, trapped in loops.items()):
            tally = without(valueless | loops)
    return tally, {kind: _solve(tally.totals[kind], seen.totals[kind], discount) for kind in tallying.kinds}


def _trapped(sums: Sums) -> Flags:
    return ~reaches(sums.links, sums.own[0, :, 1] > 0)


def _visits(sums: Sums, discount: float) -> Floats:
    return np.asarray(sums.own[0, :, 1] + discount * sums.links.sum(axis=1).real)


def _solve(sums: Sums, uncut: Sums, discount: float) -> Solution:
    earned, leak = sums.own[0].T
    visits = _visits(sums, discount)
    seen = visits if sums is uncut else _visits(uncut, discount)
    links = csr_array((discount * sums.links.data.real, sums.links.indices, sums.links.indptr), sums.links.shape)
    system = System(links, np.where(visits > 0, leak, 1.0))
    lost = np.divide(seen - visits, seen, out=np.zeros(len(seen)), where=seen - visits > 1e-12 * seen)
    return Solution(system.solve(earned), visits, lost, system)
