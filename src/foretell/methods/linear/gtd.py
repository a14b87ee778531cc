"""The gradient method, which stays stable off-policy."""

from typing import Any

from foretell.arguments import check_number
from foretell.errors import InputError
from foretell.kernels import gtd as kernels
from foretell.methods.linear.learner import ArrayLearner


class GTD(ArrayLearner):
    """GTD(λ). `beta` is the step size of its second weights, by default `alpha`; `xi` is 1 for TDRC and 0 for TDC."""

    name = "gtd"

    def __init__(
        self, n_features: int, *, alpha: float = 0.01, beta: float | None = None, xi: float = 1.0,
        lambda_: float = 0.0, discount: float = 1.0, initial: Any = 0.0,
    ) -> None:  # fmt: skip
        super().__init__(n_features, 3, discount, lambda_, alpha, initial)
        beta, xi = check_number("beta", alpha if beta is None else beta, least=0), check_number("xi", xi, least=0)
        if beta * xi > 2:
            raise InputError(f"beta × xi is {beta * xi:g}, and above 2 the second weights always diverge. Lower one.")
        self.scalars[[kernels.BETA, kernels.XI]] = beta, xi
        self._step, self._learn = kernels.step, kernels.learn

    def _idle(self, steps: int) -> None:
        self.vectors[2] *= (1 - self.scalars[kernels.BETA] * self.scalars[kernels.XI]) ** steps
