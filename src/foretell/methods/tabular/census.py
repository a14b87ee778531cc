"""What a learner has seen, apart from its values."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from foretell.kernels.census import ENDED, EPISODES, VISITS, count_on
from foretell.kernels.compiling import Flags, Floats
from foretell.methods.tabular.edges import Edges, keys_of
from foretell.methods.tabular.rows import Rows
from foretell.methods.tabular.rule import restored, with_room
from foretell.solving.reachability import reaches

Steps = Mapping[tuple[int, int], int]
"""How often one episode went from i to j. It went to -1 when it ended."""


class RunningCensus:
    """Counts by state, and as much of the graph as it takes to tell which states reach an ending."""

    def __init__(self, discount: float) -> None:
        self.discount = discount
        self.table = np.zeros((0, 4))
        self.loose = Edges()
        """The steps of unfinished episodes from states that no finished episode had visited."""
        self.serial = 0
        self.total = self.unfinished = 0.0

    def reserve(self, size: int) -> None:
        self.table = with_room(self.table, size)

    def count(self, rows: Rows) -> float:
        """Count whole episodes. Returns the size of their largest reward."""
        largest = count_on(*rows.arrays, rows.weights, self.table, self.serial)
        self.serial += len(rows.starts)
        self.total += float(rows.weights.sum())
        if not rows.finished.all():
            unfinished = rows._replace(ids=None).take(~rows.finished)
            self.unfinished += float(unfinished.weights.sum())
            if self.discount == 1:
                keys = keys_of(unfinished)
                self.loose.number(keys[self.table[keys >> 32, ENDED] == 0])
        return largest

    def count_steps(self, steps: Steps, finished: bool) -> None:
        """Count an episode that was learnt stretch by stretch."""
        sources, targets = np.array(list(steps), np.int64).T
        np.add.at(self.table[:, VISITS], sources, list(steps.values()))
        self.table[sources, EPISODES] += 1
        self.table[sources, ENDED] += finished
        self.total += 1
        self.unfinished += not finished
        if self.discount == 1 and not finished:
            self.loose.number(sources << 32 | targets)

    def counts(self, size: int, under_way: list[Steps]) -> tuple[Floats, Floats, Flags]:
        """Each state's visits and episodes, open ones included, and whether it may reach an ending."""
        visits, episodes = self.table[:size, VISITS].copy(), self.table[:size, EPISODES].copy()
        ending = (self.table[:size, ENDED] > 0) | (self.discount < 1)
        for steps in under_way:
            sources = [source for source, _ in steps]
            np.add.at(visits, sources, list(steps.values()))
            episodes[sources] += 1
            ending[sources] = True
        if self.loose.count:
            ending = reaches(csr_array((np.ones(self.loose.count), self.loose.ends), shape=(size, size)), ending)
        return visits, episodes, ending

    def snapshot(self) -> dict[str, Any]:
        return {"table": self.table, "loose": self.loose.keys, "episodes": [self.serial, self.total, self.unfinished]}

    def resume(self, tree: dict[str, Any], size: int) -> None:
        self.table = restored(self.table, tree["table"], size)
        self.loose = Edges.restore(tree["loose"], size)
        self.serial, self.total, self.unfinished = tree["episodes"]
