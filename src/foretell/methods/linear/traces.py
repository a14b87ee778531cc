"""TD(λ) and its kin, whose steps on sparse rows cost only as much as the rows have entries."""

from typing import Any, ClassVar

import numpy as np

from foretell.kernels import linear_traces as kernels
from foretell.kernels.compiling import Flags, Floats, Indices
from foretell.methods.linear.learner import ArrayLearner
from foretell.methods.linear.steps import SparseRows, Steps


class TD(ArrayLearner):
    """Linear TD(λ) with accumulating traces (Sutton 1988)."""

    name = "td"
    rule: ClassVar[int] = kernels.TD

    def __init__(
        self, n_features: int, *, alpha: float = 0.01, lambda_: float = 0.0, discount: float = 1.0, initial: Any = 0.0
    ) -> None:
        super().__init__(n_features, 2, discount, lambda_, alpha, initial)
        self.scalars[[kernels.RULE, kernels.PRODUCT, kernels.PEAK]] = self.rule, 1.0, 1.0
        self._step = kernels.step
        self._awake: tuple[Indices, Flags] | None = None
        """While rows come sparse: the features that have a trace, as a list and as a mask."""

    def resume(self, tree: dict[str, Any]) -> None:
        super().resume(tree)
        self._awake = None
        if self.scalars[[kernels.PRODUCT, kernels.SUM]].tolist() == [1, 0]:
            self._step = kernels.step
        else:
            self._list_traces()

    def _weights(self, columns: Any = ...) -> Floats:
        return np.asarray(self.vectors[0, columns] + self.scalars[kernels.SUM] * self.vectors[1, columns])

    def _advance(self, steps: Steps) -> bool:
        if isinstance(steps.rows, SparseRows):
            awake, listed = self._awake or self._list_traces()
            arrays: Any = (*steps.rows, *steps[1:])
            return kernels.learn_sparse(self.vectors, self.scalars, awake, listed, *arrays) < 0
        if self._awake:
            kernels.settle(self.vectors, self.scalars, *self._awake)
            self._awake, self._step = None, kernels.step
        return kernels.learn(self.vectors, self.scalars, steps.rows, *steps[1:]) < 0

    def _list_traces(self) -> tuple[Indices, Flags]:
        listed, awake = self._traced(), np.zeros(self.n_features + 1, np.int32)
        self.scalars[kernels.AWAKE] = count = np.count_nonzero(listed)
        awake[:count] = np.flatnonzero(listed)
        self._awake, self._step = (awake, listed), None
        return self._awake


class TrueOnline(TD):
    """True online TD(λ) (van Seijen and Sutton 2014), which equals the online λ-return algorithm."""

    name, rule, off_policy = "true-online", kernels.TRUE_ONLINE, False


class Emphatic(TD):
    """Emphatic TD(λ) (Sutton, Mahmood and White 2016), with an interest of 1 in every state."""

    name, rule = "emphatic", kernels.EMPHATIC
