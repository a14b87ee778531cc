"""All that `auto`, `ce` and `mc` need of a log: one pass gathers it, and it merges across batches and machines."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from foretell.episodes.episodes import Episodes
from foretell.episodes.labels import Labels
from foretell.kernels.compiling import Indices
from foretell.solving.census import Census, Extremes
from foretell.solving.gathering import Gathering
from foretell.solving.groups import dealt, group_count, undivided
from foretell.solving.sums import Sums


@dataclass(frozen=True)
class Tally:
    """Counts and sums by state. `+` matches states by label."""

    labels: Labels
    census: Census
    totals: dict[str, Sums]
    """By kind of estimate. `ce` is always there, since its links are the graph of the log."""
    grouped: dict[str, Sums]
    """The same by group of episodes, for the kinds that need error bars."""
    cut: float = 0.0
    """How many episodes were cut back."""

    def __add__(self, other: Tally) -> Tally:
        labels, theirs = self.labels.union(other.labels)
        ours, size = np.arange(len(self.labels), dtype=np.int32), len(labels)

        def merged(first: Sums, second: Sums, groups: int) -> Sums:
            return first.moved(ours, size, groups) + second.moved(theirs, size, groups)

        totals = {kind: merged(sums, other.totals[kind], 1) for kind, sums in self.totals.items()}
        groups = group_count(size, totals["ce"].links.nnz)
        grouped = {kind: merged(sums, other.grouped[kind], groups) for kind, sums in self.grouped.items()}
        census = self.census.moved(ours, size) + other.census.moved(theirs, size)
        return Tally(labels, census, totals, grouped, self.cut + other.cut)

    def moved(self, places: Indices, labels: Labels) -> Tally:
        """The same tally under `labels`, among which state i stands at places[i]."""
        totals, grouped = (
            {kind: sums.moved(places, len(labels), sums.groups) for kind, sums in each.items()}
            for each in (self.totals, self.grouped)
        )
        return Tally(labels, self.census.moved(places, len(labels)), totals, grouped, self.cut)

    def snapshot(self) -> dict[str, Any]:
        return {
            "labels": self.labels.snapshot(),
            "census": {**vars(self.census), "extremes": list(self.census.extremes)},
            "totals": {kind: sums.snapshot() for kind, sums in self.totals.items()},
            "grouped": {kind: sums.snapshot() for kind, sums in self.grouped.items()},
        }

    @classmethod
    def restore(cls, tree: dict[str, Any]) -> Tally:
        census = Census(**{**tree["census"], "extremes": Extremes(*tree["census"]["extremes"])})
        totals, grouped = ({kind: Sums.restore(s) for kind, s in tree[key].items()} for key in ("totals", "grouped"))
        return cls(Labels(**tree["labels"]), census, totals, grouped)


@dataclass(frozen=True)
class Tallying:
    """What to tally; call it on a batch of episodes."""

    kinds: tuple[str, ...]
    discount: float
    grouped: bool
    valueless: dict[str, Labels] = field(default_factory=dict)
    """By kind, the states in which an unfinished episode may not stop. Finished episodes are not affected."""

    def __call__(self, log: Episodes) -> Tally:
        gatherings = {kind: self.gathering(log, kind) for kind in ("ce", *self.kinds)}
        whole = undivided(log)
        found = {kind: each.totals(whole) for kind, each in gatherings.items()}
        totals, census = {kind: sums for kind, (sums, _) in found.items()}, found["ce"][1]
        if census is None or "ce" in self.valueless:
            census = Census.of(log)
        grouped = {}
        if self.grouped:
            deals = dealt(log, group_count(len(log.labels), totals["ce"].links.nnz))
            grouped = {kind: gatherings[kind].sums(deals) for kind in self.kinds}
        cuts = (whole.shares[gatherings[kind].log.lengths < log.lengths].sum() for kind in self.valueless)
        return Tally(log.labels, census, totals, grouped, float(max(cuts, default=0)))

    def gathering(self, log: Episodes, kind: str) -> Gathering:
        """For the part of the log that a kind of estimate uses."""
        return Gathering(_cut_back(log, self.valueless[kind]) if kind in self.valueless else log, kind, self.discount)


def _cut_back(log: Episodes, valueless: Labels) -> Episodes:
    """Each unfinished episode up to its last state that has a value, or just its first row if there is none."""
    usable = np.flatnonzero((valueless.locate(log.labels) < 0)[log.states])
    last = np.concatenate([[-1], usable])[np.searchsorted(usable, log.offsets[1:])]
    lengths = np.where(log.finished, log.lengths, np.maximum(last + 1 - log.offsets[:-1], 1))
    return log.take(np.arange(len(log)), lengths)
