"""LSTD(λ) (Boyan 2002): z ← ρ(γλz + x);  A += z(x − γ'x')ᵀ;  b += zr;  solve (A + penalty·I)w = b."""

from typing import Any

import numpy as np
from scipy import linalg, sparse

from foretell.arguments import check_number
from foretell.errors import SolveError
from foretell.kernels.compiling import Floats
from foretell.kernels.linear_lstd import trace_rows
from foretell.kernels.linear_steps import CARRIED, CUT_OFF, GOES_ON, LAMBDA, OWN
from foretell.methods.linear.learner import ArrayLearner
from foretell.methods.linear.steps import Steps, require_finite

_PENALTY = OWN
_TRACE, _VECTOR, _SQUARES, _MATRIX = range(4)
"""The rows of `vectors`: z, b, each feature's sum of squares over the visits, and from there on Aᵀ."""


class LSTD(ArrayLearner):
    """The weights at which TD(λ) would settle. Collinear features share theirs."""

    name, most_features = "lstd", 10_000

    def __init__(self, n_features: int, *, lambda_: float = 0.0, penalty: float = 0.0, discount: float = 1.0) -> None:
        super().__init__(n_features, _MATRIX + self.check_width(n_features), discount, lambda_)
        self.scalars[_PENALTY] = check_number("penalty", penalty, least=0)
        self._solved: Floats | None = None

    def resume(self, tree: dict[str, Any]) -> None:
        super().resume(tree)
        self._solved = None

    def _advance(self, steps: Steps) -> bool:
        require_finite(steps.rows)
        self._solved = None
        matrix, size = steps.matrix(self.n_features), max(1024, 2**18 // self.n_features)
        for start in range(0, len(steps.endings), size):
            block = matrix[start : start + size + 1].astype(np.float64, copy=False)
            self._add(block, *steps.numbers(start, start + size))
        return True

    def _add(self, block: Any, rewards: Floats, discounts: Floats, rho: Floats, endings: Any) -> None:
        """Add the steps from the rows of `block`, which may end with one more row for the last to arrive at."""
        count, visits = len(endings), endings != CUT_OFF
        rows, gains = block[:count], rho * visits
        carried = np.append(self.scalars[CARRIED], discounts * (endings == GOES_ON))
        self.scalars[CARRIED] = carried[-1] if visits[-1] else carried[-2]
        decays = np.where(visits, rho * carried[:-1] * self.scalars[LAMBDA], 1.0)
        traces = rows.toarray() if sparse.issparse(rows) else rows.copy()
        trace_rows(traces, decays, gains, self.vectors[_TRACE])
        following = block[np.minimum(np.arange(1, count + 1), block.shape[0] - 1)]
        changes = rows * visits[:, None] - following * discounts[:, None]
        touched = np.unique(changes.tocsr().indices) if sparse.issparse(rows) else slice(None)
        self.vectors[_MATRIX:][touched] += changes[:, touched].T @ traces
        self.vectors[_VECTOR] += (rewards * visits) @ traces
        self.vectors[_SQUARES] += gains @ (rows * rows)

    def _weights(self, columns: Any = ...) -> Floats:
        if self._solved is None:
            self._solved = self._solve()
        return np.array(self._solved[columns])

    def _solve(self) -> Floats:
        """A feature that no visit had keeps the weight 0."""
        weights, seen = np.zeros(self.n_features), np.flatnonzero(self.vectors[_SQUARES])
        if not len(seen):
            return weights
        # Scaled to one size, features count as collinear by their directions and not by their units.
        sizes = np.sqrt(self.vectors[_SQUARES, seen] + self.scalars[_PENALTY])
        matrix = self.vectors[_MATRIX:][np.ix_(seen, seen)].T + self.scalars[_PENALTY] * np.eye(len(seen))
        matrix, vector = matrix / sizes / sizes[:, None], self.vectors[_VECTOR, seen] / sizes
        if not (np.isfinite(sizes).all() and np.isfinite(matrix).all() and np.isfinite(vector).all()):
            raise SolveError("The sums of lstd have overflowed. Scale the features, or lower lambda_ off-policy.")
        solution = linalg.lstsq(matrix, vector, cond=1e-11, lapack_driver="gelsy", check_finite=False)[0]
        # Part-way through a first episode there may be no solution yet, and the nearest has to do.
        if not self.scalars[CARRIED] and linalg.norm(matrix @ solution - vector) > 1e-4 * linalg.norm(vector):
            raise SolveError(
                "No weights fit these steps: rewards keep coming along paths that are never seen to end. "
                "Learn from finished episodes, or give a discount below 1 or a penalty."
            )
        weights[seen] = solution / sizes
        return weights
