"""LSTD(λ), which is also where TD(λ) ends up when a log is presented again and again (Boyan 2002; Sutton 1988).

    A = Σ z (x − γx')ᵀ      b = Σ z r      A V = b

A links every two states that share an episode, so it is never formed. One presentation of the log gives b − A V, and
GMRES needs no more than that. Were the log Markov, A⁻¹ would be λ D⁻¹ + (1 − λ)(D − γN)⁻¹, with D the visits and N
the counts of steps. With that as a preconditioner, a few dozen presentations do, however slowly the chain mixes.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, gmres

from foretell.arguments import check_fraction
from foretell.episodes.labels import Labels
from foretell.errors import SolveError
from foretell.kernels import backward, offline
from foretell.kernels.compiling import Flags, Floats
from foretell.methods.tabular.kept import Kept
from foretell.methods.tabular.rows import EpisodeRows
from foretell.methods.tabular.rule import Rule, SolvedRule
from foretell.methods.values import Values
from foretell.solving.chains import Solution, solve_log
from foretell.solving.tally import Tallying

_TOLERANCE = 1e-11
_RESTARTS = 40


def lstd(discount: float, *, lambda_: Any = 0.0) -> Rule:
    """Least-squares TD(λ). It equals `ce` at λ = 0 and `mc` at λ = 1."""
    return FixedPoint(discount, check_fraction("lambda", lambda_), replacing=False)


class FixedPoint(SolvedRule):
    """The values at which the TD(λ) increments of all the episodes so far add up to nothing."""

    def __init__(self, discount: float, lambda_: float, replacing: bool) -> None:
        super().__init__(discount)
        self.lambda_, self.replacing = lambda_, replacing
        self.kept = Kept()
        self.cut = 0.0

    def describe(self, counted: Values, ending: Flags) -> Values:
        value = self.values()
        note = f"Unfinished episodes cut back to their last state that has a value: {self.cut:,.0f}."
        return replace(counted, value=value, notes=(note,) if self.cut else ())

    def snapshot(self) -> dict[str, Any]:
        return {"kept": self.kept.snapshot()}

    def resume(self, tree: dict[str, Any]) -> None:
        self.kept.resume(tree["kept"], self.size)

    def _keep(self, rows: EpisodeRows) -> None:
        self.kept.add(rows._replace(ids=None))

    def _solve(self) -> Floats:
        if not self.kept.rows:
            return np.zeros(0)
        (log,) = self.kept.logs(Labels.numbered(self.size))
        kind = "ce" if self.lambda_ < 1 else "mc-first" if self.replacing else "mc"
        tally, solutions, _ = solve_log(log, Tallying((kind,), self.discount, grouped=False))
        self.cut, chain = tally.cut, solutions[kind]
        if self.lambda_ * self.discount == 0 or self.lambda_ == 1:
            return chain.shown
        return np.where(chain.known, self._refine(self._cut_back(EpisodeRows.of(log), chain), chain), np.nan)

    def _cut_back(self, rows: EpisodeRows, chain: Solution) -> EpisodeRows:
        scratch = np.zeros(self.size, np.int64), np.zeros(self.size)
        backward.cut_back(rows.arrays, np.zeros((0, 0)), chain.visits > 0, *scratch, 1.0)
        return rows

    def _refine(self, rows: EpisodeRows, chain: Solution) -> Floats:
        """From the values of the chain to those at this λ."""
        visits = np.where(chain.visits > 0, chain.visits, 1.0)

        def correction(values: Floats, paid: float) -> Floats:
            settings = (self.discount, self.lambda_, paid)
            table = offline.present(rows.arrays, rows.weights, np.array(values), settings, self.replacing)
            errors = table[:, offline.INCREMENT]
            return self.lambda_ * errors / visits + (1 - self.lambda_) * chain.system.spread(errors[:, None])[:, 0]

        return _zero_of(correction, chain.value.copy(), float(np.abs(rows.rewards).max()))


def _zero_of(correction: Callable[[Floats, float], Floats], values: Floats, reward: float) -> Floats:
    """The values that ask for no correction. It is linear in them, and in the factor on the rewards."""
    operator = LinearOperator((len(values),) * 2, lambda x: -correction(x, 0.0), dtype=np.float64)
    for _ in range(_RESTARTS):
        wanted = correction(values, 1.0)
        size, enough = np.abs(wanted).max(), _TOLERANCE * max(np.abs(values).max(), reward)
        if size <= enough:
            return values
        if not np.isfinite(size):
            break
        values += size * gmres(operator, wanted / size, rtol=0, atol=0.1 * enough / size, restart=50, maxiter=1)[0]
    raise SolveError("The least-squares equations could not be solved accurately. Try a smaller lambda, or method ce.")
