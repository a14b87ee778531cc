"""Sutton's (1988) rule for any differentiable predictor P:  Δw = α(r + γP' − P)·Σ (γλ)^k ∇P_{t−k}."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit

from foretell.episodes.arrays import finite_numbers
from foretell.errors import InputError
from foretell.kernels import linear_traces as kernels
from foretell.kernels.compiling import Floats
from foretell.kernels.linear_steps import ALPHA, CARRIED, CUT_OFF, GOES_ON, LAMBDA, RUNAWAY, SCALE
from foretell.methods.linear.learner import ArrayLearner
from foretell.methods.linear.steps import SparseRows, Steps, require_finite, row_count
from foretell.methods.linear.traces import TD

Predictor = Callable[[Floats, Floats], tuple[float, Any]]
"""From weights and one row of features, the value and its gradient in the weights."""


class Logistic(TD):
    """P = 1 / (1 + exp(−w·x)), for the chance of an outcome."""

    name, rule = "logistic", kernels.LOGISTIC

    def _values(self, rows: Any) -> Floats:
        odds = super()._values(rows)
        return np.where(np.isfinite(odds), expit(odds), np.nan)

    def _run(self, steps: Steps) -> None:
        if (wrong := ((steps.rewards < 0) | (steps.rewards > 1)) & (steps.endings != CUT_OFF)).any():
            raise InputError(
                f"A reward is {steps.rewards[wrong][0]:g}, but a logistic predictor gives chances. "
                "Give each episode an outcome from 0 to 1."
            )
        super()._run(steps)


class Custom(ArrayLearner):
    """The user's own predictor. `initial` may hold any number of weights."""

    name = "this predictor"

    def __init__(
        self, predictor: Predictor, n_features: int, *, alpha: float = 0.01, lambda_: float = 0.0,
        discount: float = 1.0, initial: Any = 0.0,
    ) -> None:  # fmt: skip
        super().__init__(n_features, 2, discount, lambda_, alpha, initial)
        self._predictor = predictor
        self._started = False
        self.scalars[SCALE] = 1.0  # zero weights need not predict 0

    def _initial_weights(self, initial: Any) -> Floats:
        return super()._initial_weights(initial) if np.ndim(initial) == 0 else finite_numbers("initial", initial)

    def _values(self, rows: Any) -> Floats:
        require_finite(rows)
        return np.array([self._evaluate(rows, t)[0] for t in range(row_count(rows))])

    def _advance(self, steps: Steps) -> bool:
        require_finite(steps.rows)
        (weights, trace), scalars = self.vectors, self.scalars
        for t in np.flatnonzero(steps.endings != CUT_OFF).tolist():
            value, gradient = self._evaluate(steps.rows, t)
            following = self._evaluate(steps.rows, t + 1)[0] if steps.discounts[t] else 0.0
            size = abs(value) + abs(following)
            # The first values come before any learning, so they cannot be signs of divergence.
            scale = scalars[SCALE] + abs(steps.rewards[t]) + (0 if self._started else size)
            if not (size <= RUNAWAY * scale < np.inf and np.isfinite(gradient).all()):
                return False
            self._started = True
            trace[:] = steps.rho[t] * (scalars[CARRIED] * scalars[LAMBDA] * trace + gradient)
            weights += scalars[ALPHA] * (steps.rewards[t] + steps.discounts[t] * following - value) * trace
            scalars[SCALE], scalars[CARRIED] = scale, steps.discounts[t] * (steps.endings[t] == GOES_ON)
        return True

    def _evaluate(self, rows: Any, t: int) -> tuple[float, Floats]:
        if isinstance(rows, SparseRows):
            entries = slice(rows.starts[t], rows.starts[t + 1])
            x = np.bincount(rows.columns[entries], rows.values[entries], self.n_features)
        else:
            x = rows[t]
        answer = self._predictor(self._weights(), x.astype(np.float64))
        try:
            value, gradient = answer
            return float(value), np.array(gradient, np.float64).reshape(self.vectors.shape[1])
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The predictor must return a value and a gradient of {self.vectors.shape[1]:,} numbers: {error}."
            ) from error
