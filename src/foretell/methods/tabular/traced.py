"""The rules that update after every step, through eligibility traces."""

from typing import Any

import numpy as np

from foretell.arguments import check_fraction, check_number
from foretell.kernels import traces
from foretell.methods.tabular.rows import EpisodeRows
from foretell.methods.tabular.rule import TableRule, with_room
from foretell.methods.tabular.step_size import AVERAGE, StepSize


class TracedRule(TableRule):
    """TD(λ) with accumulating or replacing traces (Sutton 1988; Singh and Sutton 1996), or with dutch ones."""

    saved = (*TableRule.saved, "clock")
    clock = 0.0
    """The steps taken so far, by which HL(λ) ages its evidence."""

    def __init__(self, discount: float, step: StepSize, lambda_: float, kind: int, initial: float) -> None:
        super().__init__(discount, [initial, 0, 0, 0, 1, 0] if kind == traces.HL else [initial, 0, 0, 0])
        self.step, self.lambda_, self.kind = step, lambda_, kind
        self.settings = (discount, lambda_, *step, kind)
        self.active = np.zeros(0, np.int32)

    def reserve(self, size: int) -> None:
        super().reserve(size)
        self.active = with_room(self.active, len(self.table) + 1)

    def learn(self, rows: EpisodeRows) -> None:
        self.peak = max(
            self.peak, traces.take_episodes(rows.arrays, self.table, self.active, self.settings, self.clock)
        )
        self.clock += rows.visits


class HL(TracedRule):
    """HL(λ), whose step size follows from the visit counts (Hutter and Legg 2007). λ discounts old evidence."""

    remedy = "a lambda nearer 1"

    def __init__(self, discount: float, *, lambda_: Any = 1.0, initial: Any = 0.0) -> None:
        lambda_ = check_fraction("lambda", lambda_)
        super().__init__(discount, AVERAGE, lambda_, traces.HL, check_number("initial", initial))
        self.separable = lambda_ == 1
