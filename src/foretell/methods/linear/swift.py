"""SwiftTD, which learns a step size for each feature."""

from typing import Any

import numpy as np

from foretell.arguments import check_fraction, check_number
from foretell.errors import InputError
from foretell.kernels import swift as kernels
from foretell.kernels.compiling import Flags
from foretell.methods.linear.learner import ArrayLearner


class Swift(ArrayLearner):
    """Step sizes start at `alpha`, learn at the rate `theta`, and stay between `eta_min` and `eta`.

    No step corrects more than the share `eta` of an error; where one would, its step sizes shrink by `epsilon`.
    """

    name, off_policy = "swift", False

    def __init__(
        self, n_features: int, *, alpha: float = 0.01, theta: float = 0.001, eta: float = 0.1, epsilon: float = 0.999,
        eta_min: float = 1e-10, lambda_: float = 0.0, discount: float = 1.0, initial: Any = 0.0,
    ) -> None:  # fmt: skip
        super().__init__(n_features, 7, discount, lambda_, alpha, initial)
        eta, eta_min = check_number("eta", eta, least=0), check_number("eta_min", eta_min, least=0)
        if not 0 < eta_min <= eta:
            raise InputError(f"eta_min is {eta_min:g}, but it must be above 0 and at most eta, which is {eta:g}.")
        constants = check_number("theta", theta, least=0), eta, check_fraction("epsilon", epsilon), eta_min
        self.scalars[[kernels.THETA, kernels.ETA, kernels.EPSILON, kernels.ETA_MIN]] = constants
        self.vectors[kernels.A] = np.clip(alpha, eta_min, eta)
        self._step, self._learn = kernels.step, kernels.learn

    def _traced(self) -> Flags:
        traces = self.vectors[kernels.Z : kernels.Y + 1].any(axis=0)
        return np.asarray(traces | (self.vectors[kernels.H] != self.vectors[kernels.H_OLD]))
