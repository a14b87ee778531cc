"""`ce` for the learning curves of small tasks, where a sparse solve per checkpoint would cost more than all else."""

import numpy as np

from foretell.kernels.compiling import Floats
from foretell.kernels.small_chains import add_steps, solve_each
from foretell.methods.tabular.rows import EpisodeRows
from foretell.methods.tabular.rule import SolvedRule


class SmallChains(SolvedRule):
    """Dense equations for runs of `width` states each. It takes finished episodes of weight 1."""

    def __init__(self, discount: float, width: int) -> None:
        super().__init__(discount)
        self.width = width

    def reserve(self, size: int) -> None:
        super().reserve(size)
        self.equations = np.zeros((size, self.width + 1))

    def _keep(self, rows: EpisodeRows) -> None:
        add_steps(rows.states, rows.rewards, rows.starts, rows.stops, self.equations, self.discount)

    def _solve(self) -> Floats:
        values = np.empty(self.size)
        solve_each(self.equations, values)
        return values
