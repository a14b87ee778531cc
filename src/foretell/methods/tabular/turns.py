"""Open episodes that take turns with one set of values, each with traces of its own."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from foretell.kernels import traces
from foretell.kernels.direct import direct
from foretell.kernels.traces import COUNT, END, FIRST, NO_ROOM, PARKED, STATE, STEPS, TAKEN, USED, WORN
from foretell.methods.tabular.model import Model
from foretell.methods.tabular.rule import restored, with_room
from foretell.methods.tabular.traced import TracedRule

_TAKE = "(f8[:, ::1], i4[::1], f8[:, ::1], f8[:, ::1], f8[::1], f8[::1], f8, i8, i8, f8, i8)"
_VALUE = "(f8[:, ::1], f8[::1], i8)"


class Turns:
    """Takes each step at once, and keeps the traces of the open episodes while it is not their turn.

    Each episode has a place. Place 0 is always empty, and takes the turn before anything else uses the rule.
    """

    take: Callable[[int, int, float, int], int]
    """Learn from a place, state, reward and next state. An outcome other than TAKEN must go to `attend`."""
    value: Callable[[int], float | None]

    def __init__(self, model: Model, rule: TracedRule) -> None:
        self.model, self.rule = model, rule
        self._scalars = np.array([*np.zeros(traces.SETTINGS), *rule.settings])
        self._scalars[traces.PRODUCT] = 1
        self._places, self._pool, self._worn = np.zeros((1, 3)), np.zeros((0, 3)), np.zeros(0)
        self._free: list[int] = []
        self._unbind()

    def open(self) -> int:
        """A place for a new episode."""
        if not self._free:
            taken, self._places = len(self._places), with_room(self._places, len(self._places) + 1)
            self._free += range(taken, len(self._places))
            self._bind()
        return self._free.pop()

    def attend(self, outcome: int, place: int, state: int, reward: float, next_state: int) -> None:
        """Follow up a step that `take` did not simply take."""
        while outcome:
            self.model.update(self._report)
            if outcome == NO_ROOM:
                self._compact()
            self._bind()
            outcome = self.take(place, state, reward, next_state) if outcome == NO_ROOM else TAKEN

    def close(self, place: int) -> None:
        self._end_turn(place)
        self._free.append(place)

    def settle(self) -> None:
        """Leave the rule fit for other uses, which may replace its arrays."""
        if self._scalars[traces.TURN]:
            self._end_turn(0)
            self.model.update(self._report)
        self._unbind()

    def _end_turn(self, place: int) -> None:
        if outcome := self.take(place, END, 0.0, END):
            self.attend(outcome, place, END, 0.0, END)

    def _bind(self) -> None:
        rule = self.rule
        self._worn = with_room(self._worn, len(rule.table))
        held = rule.table, rule.active, self._places, self._pool, self._worn, self._scalars, rule.clock
        self.take = partial(direct(traces.take_turn, _TAKE), *held)
        self.value = partial(direct(traces.value_now, _VALUE), rule.table, self._scalars)

    def _unbind(self) -> None:
        self.take, self.value = lambda *_: NO_ROOM, self.rule.value

    def _report(self) -> tuple[int, float]:
        steps, peak, largest_reward = self._scalars[STEPS : traces.SETTINGS].tolist()
        self._scalars[STEPS] = 0
        self.rule.clock, self.rule.peak = self.rule.clock + steps, max(self.rule.peak, peak)
        return int(steps), largest_reward

    def _compact(self) -> None:
        """Drop the traces that have been superseded, and leave room for several times what remains."""
        first, count = self._places[:, FIRST].astype(np.int64), self._places[:, COUNT].astype(np.int64)
        moved, used = np.cumsum(count) - count, int(count.sum())
        live = self._pool[np.repeat(first - moved, count) + np.arange(used)]
        self._places[:, FIRST], self._scalars[USED] = moved, used
        self._pool = with_room(live, max(1 << 15, 4 * (used + len(count) + int(self._scalars[traces.ACTIVE]))))

    def snapshot(self) -> dict[str, Any]:
        self._compact()
        live = self._pool[: int(self._scalars[USED])]
        states = live[:, STATE].astype(np.int64)
        since = with_room(self._worn, self.rule.size)[states] - live[:, WORN]
        return {"places": self._places, "pool": np.column_stack([states, live[:, PARKED] * np.exp(since)])}

    def resume(self, tree: dict[str, Any], taken: list[int]) -> None:
        self._places = restored(self._places, tree["places"], len(tree["places"]))
        self._pool = np.pad(restored(self._pool[:, :WORN], tree["pool"], len(tree["pool"])), [(0, 0), (0, 1)])
        self._compact()
        states, places = self._pool[: int(self._scalars[USED]), STATE], range(1, len(self._places))
        fits = ((states >= 0) & (states < self.rule.size)).all() and self._places[:, COUNT].max() <= self.rule.size
        if not fits or not all(place in places for place in taken):
            raise ValueError("its traces do not fit its states")
        self._free = sorted(set(places) - set(taken))
