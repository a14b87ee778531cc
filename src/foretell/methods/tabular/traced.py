"""The rules that update after every step, through eligibility traces."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from foretell.errors import check_fraction
from foretell.kernels import traces
from foretell.kernels.compiling import Floats, Indices
from foretell.methods.tabular.options import StepSize, check_number
from foretell.methods.tabular.rows import Rows
from foretell.methods.tabular.rule import TableRule, with_room


class Paused(NamedTuple):
    """The traces of an episode that is still open, and the value that it last looked ahead to."""

    states: Indices = np.zeros(0, np.int32)
    traces: Floats = np.zeros(0)
    old_value: float = 0.0


class TracedRule(TableRule):
    """A rule that can stop in the middle of an episode and go on later, with other episodes in between."""

    def __init__(self, discount: float, blank: list[float]) -> None:
        super().__init__(discount, blank)
        self.active = np.zeros(0, np.int32)

    def reserve(self, size: int) -> None:
        super().reserve(size)
        self.active = with_room(self.active, size + 1)

    def learn(self, rows: Rows) -> None:
        self._run(rows, 0, 0.0, False)

    def advance(self, rows: Rows, paused: Paused, pause: bool) -> Paused:
        """Learn from the next stretch of one episode, and with `pause` set its traces aside again."""
        trace, listed = self.table[:, traces.TRACE], self.table[:, traces.LISTED]
        self.active[: len(paused.states)] = paused.states
        trace[paused.states], listed[paused.states] = paused.traces, 1.0
        count, old_value = self._run(rows, len(paused.states), paused.old_value, pause)
        states = self.active[:count].copy()
        paused = Paused(states, trace[states], old_value)
        trace[states] = listed[states] = 0.0
        return paused

    @abstractmethod
    def _run(self, rows: Rows, count: int, old_value: float, pause: bool) -> tuple[int, float]:
        """Run the kernel with `count` traces active. Returns how many then are, and the old value."""


class TDLambda(TracedRule):
    """TD(λ) with accumulating or replacing traces (Sutton 1988; Singh and Sutton 1996), or with dutch ones."""

    def __init__(self, discount: float, step: StepSize, lambda_: float, kind: int, initial: float) -> None:
        super().__init__(discount, [initial, 0, 0, 0])
        self.step, self.lambda_, self.kind = step, lambda_, kind

    def _run(self, rows: Rows, count: int, old_value: float, pause: bool) -> tuple[int, float]:
        settings = (self.discount, self.lambda_, *self.step)
        count, old_value, peak = traces.td_lambda(
            *rows.arrays, self.table, self.active, count, old_value, pause, settings, self.kind
        )
        self.peak = max(self.peak, peak)
        return count, old_value


class HL(TracedRule):
    """HL(λ), whose step size follows from the visit counts (Hutter and Legg 2007). λ discounts old evidence."""

    saved = (*TracedRule.saved, "clock")

    def __init__(self, discount: float, *, lambda_: Any = 1.0, initial: Any = 0.0) -> None:
        super().__init__(discount, [check_number("initial", initial), 0, 0, 0, 1, 0])
        self.lambda_ = check_fraction("lambda", lambda_)
        self.separable = self.lambda_ == 1
        self.clock = 0.0

    def _run(self, rows: Rows, count: int, old_value: float, pause: bool) -> tuple[int, float]:
        count, self.clock, peak = traces.hl_lambda(
            *rows.arrays, self.table, self.active, count, self.clock, pause, self.discount, self.lambda_
        )
        self.peak = max(self.peak, peak)
        return count, 0.0
