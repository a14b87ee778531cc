"""What every learner on an array of features does."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from foretell.arguments import check_fraction, check_number, whole_number
from foretell.episodes.arrays import finite_numbers
from foretell.errors import DivergenceError, InputError
from foretell.kernels.compiling import Flags, Floats
from foretell.kernels.linear_steps import ALPHA, CARRIED, CUT_OFF, GOES_ON, LAMBDA, SCALE, TERMINATED, TRUNCATED
from foretell.methods.linear.steps import (
    SparseRows,
    Steps,
    as_dense,
    checked_rows,
    log_steps,
    numbers_in,
    require_finite,
    row_count,
    single_step,
)

_SCALARS = 12
_SMALL_TABLE = 50_000
"""Sparse rows with no more cells than this are quickest made dense."""
_ARRAY, _DOUBLE = np.ndarray, np.dtype(np.float64)


class ArrayLearner:
    """The state of a method, and the checks around its kernels. A subclass takes its options as keywords."""

    name: ClassVar[str]
    off_policy: ClassVar[bool] = True
    """Whether the method takes importance ratios."""
    most_features: ClassVar[int] = 100_000_000
    _step: Callable[..., bool] | None = None
    _learn: Callable[..., int]

    def __init__(
        self, n_features: int, vectors: int, discount: float, lambda_: float, alpha: float = 1.0, initial: Any = 0.0
    ) -> None:
        self.n_features = self.check_width(n_features)
        self.discount = check_fraction("discount", discount)
        self.scalars = np.zeros(_SCALARS)
        self.scalars[[ALPHA, LAMBDA]] = check_number("alpha", alpha, least=0), check_fraction("lambda_", lambda_)
        weights = self._initial_weights(initial)
        self.vectors = _aligned_zeros(vectors, len(weights))
        self.vectors[0] = weights
        self._initial_size = float(np.abs(weights).sum())
        self._shape = (self.n_features,)

    @classmethod
    def check_width(cls, n_features: Any) -> int:
        """`n_features`, if this method can have that many."""
        return whole_number(f"n_features for {cls.name}", n_features, 1, cls.most_features)

    def step(
        self, x: Any, reward: float, next_x: Any = None, terminated: bool = False, truncated: bool = False,
        *, discount: float | None = None, rho: float | None = None,
    ) -> None:  # fmt: skip
        """Learn from one transition. After a termination `next_x` is not read; a truncation continues with its value.

        `discount` applies to this step alone, and `rho` is the importance ratio of its action.
        """
        ending = TERMINATED if terminated else TRUNCATED if truncated else GOES_ON
        if terminated:
            next_x = x
        # The common call goes straight to the kernel. Whatever that refuses is tried again below, with every check.
        if type(x) is type(next_x) is _ARRAY and x.shape == next_x.shape == self._shape and (step := self._step):
            try:
                if not x.dtype is next_x.dtype is _DOUBLE:
                    x, next_x = x.astype(_DOUBLE), next_x.astype(_DOUBLE)
                gamma, ratio = (self.discount, 1.0) if discount is rho is None else self._numbers(discount, rho)
                if step(
                    self.vectors, self.scalars, x, next_x, float(reward), 0.0 if terminated else gamma, ratio, ending
                ):
                    return
            except (TypeError, ValueError):
                pass
        self._run(single_step(x, next_x, self.n_features, reward, *self._numbers(discount, rho), ending))

    def learn(
        self, features: Any, rewards: Any, lengths: Any, finished: Any = None, *, discount: Any = None, rho: Any = None
    ) -> None:
        """Learn from whole episodes, or from none of them if there is an error."""
        steps = log_steps(features, self.n_features, rewards, lengths, finished, *self._or_defaults(discount, rho))
        before = self.snapshot()
        try:
            self.scalars[CARRIED] = 0
            self._run(steps)
        except BaseException:
            self.resume(before)
            raise

    @property
    def weights(self) -> Floats:
        """A copy of the weights."""
        weights = self._weights()
        if not np.isfinite(weights).all():
            raise self._divergence()
        return weights

    def predict(self, features: Any) -> Any:
        """The value of each row of a table, or of one flat row."""
        rows = checked_rows("features", features, self.n_features, flat=True)
        with np.errstate(invalid="ignore", over="ignore"):
            values = self._values(rows)
        if not np.isfinite(values).all():
            require_finite(rows)
            raise self._divergence()
        return float(values[0]) if np.ndim(features) == 1 else values

    def snapshot(self) -> dict[str, Any]:
        """All that `resume` needs."""
        return {
            "vectors": self.vectors.copy(),
            "scalars": self.scalars.copy(),
            "discount": self.discount,
            "initial_size": self._initial_size,
        }

    def resume(self, tree: dict[str, Any]) -> None:
        """Take up the state in a `snapshot` of the same method and size."""
        vectors, scalars = np.asarray(tree["vectors"], np.float64), np.asarray(tree["scalars"], np.float64)
        self.vectors[:], self.scalars[:] = vectors.reshape(self.vectors.shape), scalars.reshape(_SCALARS)
        self.discount, self._initial_size = float(tree["discount"]), float(tree["initial_size"])

    def _initial_weights(self, initial: Any) -> Floats:
        spread = np.full(self.n_features, initial) if np.ndim(initial) == 0 else initial
        return finite_numbers("initial", spread, self.n_features)

    def _or_defaults(self, discount: Any, rho: Any) -> tuple[Any, Any]:
        if rho is not None and not self.off_policy:
            raise InputError(f"{self.name} takes no importance ratios. Use td, gtd, emphatic or lstd.")
        return self.discount if discount is None else discount, 1.0 if rho is None else rho

    def _numbers(self, discount: Any, rho: Any) -> tuple[float, float]:
        discount, rho = self._or_defaults(discount, rho)
        return check_fraction("discount", discount), check_number("rho", rho, least=0)

    def _run(self, steps: Steps) -> None:
        if self._initial_size:
            numbers = numbers_in(steps.rows)
            largest = float(max(numbers.max(initial=0), -numbers.min(initial=0)))
            if largest < np.inf:
                self.scalars[SCALE] = max(self.scalars[SCALE], self._initial_size * largest)
        if not self._advance(steps):
            require_finite(steps.rows)
            raise self._divergence()

    def _divergence(self) -> DivergenceError:
        return DivergenceError(
            f"{self.name} has diverged: its values have grown far beyond what the rewards could explain. Start again "
            f"with an alpha below {self.scalars[ALPHA]:g} or with smaller features; off-policy, use gtd."
        )

    def _weights(self, columns: Any = ...) -> Floats:
        return np.array(self.vectors[0, columns])

    def _values(self, rows: Any) -> Floats:
        """w·x for each row. Sparse rows read only their own weights."""
        if not isinstance(rows, SparseRows):
            return np.asarray(rows @ self._weights())
        products = rows.values * self._weights(rows.columns)
        return np.bincount(rows.owners(), products, row_count(rows)).astype(np.float64)

    def _advance(self, steps: Steps) -> bool:
        """Take the steps, up to the first that a kernel refuses. Returns whether all were taken."""
        if isinstance(steps.rows, SparseRows) and len(steps.endings) * self.n_features > _SMALL_TABLE:
            return self._advance_sparse(steps)
        return self._learn(self.vectors, self.scalars, as_dense(steps.rows, self.n_features), *steps[1:]) < 0

    def _advance_sparse(self, steps: Steps) -> bool:
        """The dense kernel on a few rows at a time, and on only the features that are in them or have a trace."""
        matrix, size = steps.matrix(self.n_features), max(64, 2**20 // self.n_features)
        for start in range(0, len(steps.endings), size):
            block, rest = matrix[start : start + size + 1], steps.numbers(start, start + size)
            wanted = self._traced()
            wanted[block.indices] = True
            columns = np.flatnonzero(wanted)
            vectors = self.vectors.take(columns, axis=1)
            if self._learn(vectors, self.scalars, block[:, columns].toarray(), *rest) >= 0:
                return False
            self._idle(int(np.count_nonzero(rest[-1] != CUT_OFF)))
            self.vectors[:, columns] = vectors
        return True

    def _traced(self) -> Flags:
        """The features that a step changes even where they are 0."""
        return np.asarray(self.vectors[1] != 0)

    def _idle(self, steps: int) -> None:
        """What so many steps do to the features that are 0 and have no trace."""


def _aligned_zeros(rows: int, width: int) -> Floats:
    """Zeros that start on a cache line: vector loads that straddle two lines slow the dense kernels by a fifth."""
    room = np.zeros(rows * width + 8)
    start = -room.ctypes.data % 64 // 8
    return room[start : start + rows * width].reshape(rows, width)
