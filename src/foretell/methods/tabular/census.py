"""What a learner has seen, apart from its values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from foretell.episodes.labels import Labels
from foretell.kernels.census import ENDED, EPISODES, VISITS, count_on
from foretell.kernels.compiling import Flags
from foretell.methods.tabular.edges import Edges, ends_of, keys_of
from foretell.methods.tabular.rows import EpisodeRows
from foretell.methods.tabular.rule import restored, with_room
from foretell.methods.values import Values
from foretell.solving.reachability import reaches

StepCounts = Mapping[tuple[int, int], int]
"""How often one episode went from i to j. It went to -1 when it ended."""


class RunningCensus:
    """Counts by state, and as much of the graph as it takes to tell which states reach an ending."""

    def __init__(self, discount: float) -> None:
        self.discount = discount
        self.table = np.zeros((0, 4))
        self.stood = np.zeros(0, np.bool_)
        """Whether an unfinished episode has stood at each state."""
        self.loose = Edges()
        """The steps of unfinished episodes from states that no finished episode had visited."""
        self.serial = 0
        self.total = self.unfinished = 0.0

    def reserve(self, size: int) -> None:
        self.table, self.stood = with_room(self.table, size), with_room(self.stood, size)

    def count(self, rows: EpisodeRows) -> float:
        """Count whole episodes. Returns the size of their largest reward."""
        largest = count_on(rows.arrays, rows.weights, self.table, self.serial)
        self.serial += len(rows.starts)
        self.total += float(rows.weights.sum())
        if not rows.finished.all():
            unfinished = rows._replace(ids=None).take(~rows.finished)
            self.unfinished += float(unfinished.weights.sum())
            self.stood[rows.states[unfinished.stops]] = True
            if self.discount == 1:
                keys = keys_of(unfinished)
                self.loose.number(keys[self.table[keys >> 32, ENDED] == 0], len(self.table))
        return largest

    def count_steps(self, steps: StepCounts, finished: bool) -> None:
        """Count an episode that was learnt stretch by stretch."""
        sources, targets = np.array(list(steps), np.int64).T
        np.add.at(self.table[:, VISITS], sources, list(steps.values()))
        self.table[sources, EPISODES] += 1
        self.table[sources, ENDED] += finished
        self.stood[targets[targets >= 0]] = True
        self.total += 1
        self.unfinished += not finished
        if self.discount == 1 and not finished:
            self.loose.number(sources << 32 | targets, len(self.table))

    def counted(self, labels: Labels, under_way: Sequence[StepCounts]) -> tuple[Values, Flags]:
        """A result with the counts but no values, and which states may reach an ending. Open episodes still may."""
        size = len(labels)
        visits, episodes = self.table[:size, VISITS].copy(), self.table[:size, EPISODES].copy()
        ending = (self.table[:size, ENDED] > 0) | (self.discount < 1)
        for steps in under_way:
            sources = [source for source, _ in steps]
            np.add.at(visits, sources, list(steps.values()))
            episodes[sources] += 1
            ending[sources] = True
        if self.loose.count:
            links = csr_array((np.ones(self.loose.count), ends_of(self.loose.keys)), shape=(size, size))
            ending = reaches(links, ending)
        totals = self.total + len(under_way), self.unfinished + len(under_way)
        absent = (visits == 0) & ~self.stood[:size]
        return Values(labels, np.full(size, np.nan), visits, episodes, *totals, absent=absent), ending

    def snapshot(self) -> dict[str, Any]:
        episodes = [self.serial, self.total, self.unfinished]
        return {"table": self.table, "stood": self.stood, "loose": self.loose.keys, "episodes": episodes}

    def resume(self, tree: dict[str, Any], size: int) -> None:
        self.table, self.stood = restored(self.table, tree["table"], size), restored(self.stood, tree["stood"], size)
        self.loose = Edges.restore(tree["loose"], size)
        self.serial, self.total, self.unfinished = tree["episodes"]
