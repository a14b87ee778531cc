"""Open episodes that take turns with one set of values, each with traces of its own."""

from typing import Any

import numpy as np

from foretell.kernels.traces import COUNT, FIRST, take_turns
from foretell.methods.tabular.rows import Gathered
from foretell.methods.tabular.rule import restored, with_room
from foretell.methods.tabular.traced import TracedRule


class Turns:
    """Stretches of episodes that wait for a rule, and the traces of the episodes that are between stretches.

    Each such episode has a place. Place 0 is always empty, and serves those that come whole.
    """

    def __init__(self, rule: TracedRule) -> None:
        self.rule = rule
        self.waiting = 0
        """How many rows wait."""
        self._steps = 0
        self._gathered = Gathered()
        self._turns: list[int] = []
        self._places = np.zeros((1, 3))
        self._free: list[int] = []
        self._pool, self._used = np.zeros((0, 2)), 0

    def add(self, states: list[int], rewards: list[float], place: int, pause: bool) -> int:
        """Queue a stretch, after which its episode pauses or is over. Returns the episode's place."""
        if pause and not place:
            if not self._free:
                taken, self._places = len(self._places), with_room(self._places, len(self._places) + 1)
                self._free += range(taken, len(self._places))
            place = self._free.pop()
        elif place and not pause:
            self._free.append(place)
        self._gathered.add(states, rewards)
        self._turns.append(place if pause else ~place)
        self.waiting += len(states)
        self._steps += len(rewards)
        return place

    def take(self) -> tuple[int, float]:
        """Learn from what waits. Returns the number of steps, and their largest |r|."""
        rule, rows, turns = self.rule, self._gathered.drain(), np.array(self._turns)
        steps, done = self._steps, 0
        self._turns, self.waiting, self._steps = [], 0, 0
        while True:
            parking = self._places, self._pool, self._used
            done, self._used, rule.clock, peak = take_turns(
                rows, turns, done, rule.table, rule.active, parking, rule.clock, rule.settings, rule.kind
            )
            rule.peak = max(rule.peak, peak)
            if done == len(turns):
                return steps, float(np.abs(rows[1]).max())
            self._compact(len(rows[0]))

    def _compact(self, spare: int) -> None:
        """Drop the traces that have been superseded, and leave room for several times what remains."""
        first, count = self._places[:, FIRST].astype(np.int64), self._places[:, COUNT].astype(np.int64)
        moved, self._used = np.cumsum(count) - count, int(count.sum())
        live = self._pool[np.repeat(first - moved, count) + np.arange(self._used)]
        self._places[:, FIRST] = moved
        self._pool = with_room(live, max(1 << 15, 4 * (self._used + len(count) + spare)))

    def snapshot(self) -> dict[str, Any]:
        self._compact(0)
        return {"places": self._places, "pool": self._pool[: self._used]}

    def resume(self, tree: dict[str, Any], taken: list[int]) -> None:
        self._places = restored(self._places, tree["places"], len(tree["places"]))
        self._pool = restored(self._pool, tree["pool"], len(tree["pool"]))
        self._compact(0)
        states, places = self._pool[: self._used, 0], range(1, len(self._places))
        fits = ((states >= 0) & (states < self.rule.size)).all() and self._places[:, COUNT].max() <= self.rule.size
        if not fits or not all(place in places for place in taken):
            raise ValueError("its traces do not fit its states")
        self._free = sorted(set(places) - set(taken))
