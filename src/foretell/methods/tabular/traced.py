"""The rules that update after every step, through eligibility traces."""

from math import nan
from typing import Any

import numpy as np

from foretell.errors import check_fraction
from foretell.kernels import traces
from foretell.methods.tabular.options import AVERAGE, StepSize, check_number
from foretell.methods.tabular.rows import Rows
from foretell.methods.tabular.rule import TableRule, with_room


class TracedRule(TableRule):
    """TD(λ) with accumulating or replacing traces (Sutton 1988; Singh and Sutton 1996), or with dutch ones."""

    saved = (*TableRule.saved, "clock")
    clock = 0.0
    """The steps taken so far, which only HL(λ) counts."""

    def __init__(self, discount: float, step: StepSize, lambda_: float, kind: int, initial: float) -> None:
        super().__init__(discount, [initial, 0, 0, 0, 1, 0] if kind == traces.HL else [initial, 0, 0, 0])
        self.step, self.lambda_, self.kind = step, lambda_, kind
        self.settings = (discount, lambda_, *step)
        self.active = np.zeros(0, np.int32)

    def reserve(self, size: int) -> None:
        super().reserve(size)
        self.active = with_room(self.active, size + 1)

    def learn(self, rows: Rows) -> None:
        *_, peak = traces.td_lambda(rows.arrays, self.table, self.active, 0, 0.0, False, self.settings, self.kind)
        self.peak = max(self.peak, peak)

    def value(self, state: int) -> float:
        return self.table.item(state, traces.VALUE) if self.table.item(state, traces.VISITS) else nan


class HL(TracedRule):
    """HL(λ), whose step size follows from the visit counts (Hutter and Legg 2007). λ discounts old evidence."""

    remedy = "a lambda nearer 1"

    def __init__(self, discount: float, *, lambda_: Any = 1.0, initial: Any = 0.0) -> None:
        lambda_ = check_fraction("lambda", lambda_)
        super().__init__(discount, AVERAGE, lambda_, traces.HL, check_number("initial", initial))
        self.separable = lambda_ == 1

    def learn(self, rows: Rows) -> None:
        _, self.clock, peak = traces.hl_lambda(
            rows.arrays, self.table, self.active, 0, self.clock, False, self.settings
        )
        self.peak = max(self.peak, peak)
