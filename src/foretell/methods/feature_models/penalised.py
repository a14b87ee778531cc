"""Penalised LSTD(λ) on a basis, with λ and the penalties chosen by cross-validation by episode.

The weights solve (G − B + P)w = b, where G = Σxxᵀ, b = Σx·(the λ-return with all values 0), Bw is the rest of
Σx·(the λ-return), and P is the prior's precision times a penalty. These sums are kept for each fold, so that trying a
penalty takes no pass over the log.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.linalg import blas, lapack

from foretell.episodes.episodes import Episodes
from foretell.errors import SolveError
from foretell.kernels.compiling import Floats
from foretell.kernels.feature_sums import add_bootstraps, add_gram
from foretell.kernels.threads import in_threads
from foretell.methods.feature_models.basis import Basis, has_many_levels
from foretell.methods.visits import fold_weights, row_returns, value_bounds, visit_weights
from foretell.progress import report

LAMBDAS = (0.0, 0.5, 0.8, 1.0)
_POWERS = (-4.0, 8.0)
"""The range of the penalties, as powers of ten."""
_CHUNK = 100_000


@dataclass(frozen=True)
class LinearModel:
    """A fitted value for any row."""

    basis: Basis
    weights: Floats
    bounds: tuple[float, float]

    def predict(self, features: pl.DataFrame) -> Floats:
        """The value of each row."""
        return np.clip(self.basis.apply(self.weights, features), *self.bounds)

    def snapshot(self) -> dict[str, Any]:
        return {"model": "linear", "basis": self.basis.snapshot(), "weights": self.weights, "bounds": self.bounds}

    @classmethod
    def restore(cls, tree: dict[str, Any]) -> LinearModel:
        basis = Basis.restore(tree["basis"])
        return cls(basis, tree["weights"].reshape(basis.starts[-1]), tree["bounds"])


class Choice(NamedTuple):
    """What a fit used."""

    lambda_: float
    penalties: dict[str, float]
    """For each kind of term."""
    validated: bool
    """Whether there were enough episodes to hold some out."""


def fit_linear(
    log: Episodes, discount: float, lambda_: float | None, penalty: float | None
) -> tuple[LinearModel, Choice]:
    """The model with the least held-out error. A `lambda_` or `penalty` that is given is kept."""
    assert log.features is not None
    basis = Basis.choose(log.features, visit_weights(log), row_returns(log, discount, 1.0))
    lambdas = LAMBDAS if lambda_ is None else (lambda_,)
    folds = _Folds(log, basis, discount, sorted({*lambdas, 1.0}))
    choice = Choice(0.8 if lambda_ is None else lambda_, dict.fromkeys(folds.kinds[1:], penalty or 1.0), False)
    if len(folds.sums) > 1 and (lambda_ is None or penalty is None):
        choice = _search(folds, choice, lambdas, tune=penalty is None)
    weights = folds.solve(choice)
    if not np.isfinite(weights).all():
        raise SolveError("The features' weights have no solution. Use a larger penalty, or a discount below 1.")
    return LinearModel(basis, weights, value_bounds(log, discount)), choice


class _Equations(NamedTuple):
    """G; and for each λ, G − B and b."""

    gram: Floats
    matrices: Floats
    vectors: Floats


class _Folds:
    """The sums of each fold, and the fits and scores that follow from them."""

    def __init__(self, log: Episodes, basis: Basis, discount: float, lambdas: list[float]) -> None:
        self.lambdas, self.starts = lambdas, basis.starts
        shares = [share for share in fold_weights(log) if share[log.lengths + log.finished > 1].any()]
        report("Summing features")
        self.sums = in_threads(partial(_sum_fold, log, basis, discount, lambdas), shares)
        self.total = _Equations(*(sum(parts[1:], parts[0]) for parts in zip(*self.sums, strict=True)))
        self.precisions = basis.precisions(self.total.gram[0] / self.total.gram[0, 0])
        self.kinds = [
            "pairs" if len(term) == 2 else "many levels" if has_many_levels(term) else "columns" for term in basis.terms
        ]
        # Every candidate is scored on the same returns, so one lightly penalised fit completes the unfinished ones.
        self.pilot = self.solve(Choice(1.0, dict.fromkeys(self.kinds, 1.0), False))
        self.targets = [each.vectors[-1] + (each.gram - each.matrices[-1]) @ self.pilot for each in self.sums]

    def solve(self, choice: Choice, without: _Equations | None = None) -> Floats:
        """The weights, from all folds or all but one; NaN where there is no solution."""
        k = self.lambdas.index(choice.lambda_)
        matrix = self.total.matrices[k] - (0 if without is None else without.matrices[k])
        vector = self.total.vectors[k] - (0 if without is None else without.vectors[k])
        for kind, precision, (start, stop) in zip(self.kinds, self.precisions, pairwise(self.starts), strict=True):
            matrix[start:stop, start:stop] += choice.penalties[kind] * precision
        # LAPACK factorises the transpose where it lies, in half the time that np.linalg.solve takes.
        factors, pivots, singular = lapack.dgetrf(matrix.T, overwrite_a=True)
        return np.full(len(vector), np.nan) if singular else np.asarray(lapack.dgetrs(factors, pivots, vector, 1)[0])

    def score(self, choice: Choice) -> float:
        """The held-out squared error, less that of the pilot: a large mean return would otherwise drown it."""
        error = 0.0
        for fold, target in zip(self.sums, self.targets, strict=True):
            change = self.solve(choice, fold) - self.pilot
            # NumPy has a BLAS of its own, whose idle threads would take the cores from SciPy's.
            error += change @ (blas.dsymv(1.0, fold.gram.T, change + 2 * self.pilot) - 2 * target)
        return error if np.isfinite(error) else np.inf


def _sum_fold(log: Episodes, basis: Basis, discount: float, lambdas: list[float], shares: Floats) -> _Equations:
    size = basis.starts[-1]
    gram, vectors = np.zeros((size, size)), np.zeros((len(lambdas), size))
    bootstraps = np.zeros((len(lambdas), size, size))
    trace, live = np.zeros(size), np.zeros(size, np.uint16)
    for part, weights in _chunks(log, shares):
        assert part.features is not None
        columns, values = basis.design(part.features)
        visits = visit_weights(part, weights)
        add_gram(columns, values, visits, gram)
        for k, lambda_ in enumerate(lambdas):
            add_bootstraps(
                columns, values, part.offsets, part.finished, weights, discount, lambda_, trace, live, bootstraps[k]
            )
            earned = visits * row_returns(part, discount, lambda_)
            vectors[k] += np.bincount(columns.ravel(), (values * earned[:, None]).ravel(), size)
    return _Equations(gram, np.subtract(gram, bootstraps.transpose(0, 2, 1), order="C"), vectors)


def _chunks(log: Episodes, shares: Floats) -> Iterator[tuple[Episodes, Floats]]:
    """The episodes that have a share in a fold, a few at a time, so that the design is never held whole."""
    chosen = np.flatnonzero(shares)
    chunk = np.cumsum(log.lengths[chosen]) // _CHUNK
    for index in np.split(chosen, np.flatnonzero(np.diff(chunk)) + 1):
        yield log.take(index), shares[index]


def _search(folds: _Folds, start: Choice, lambdas: tuple[float, ...], tune: bool) -> Choice:
    """Improve one setting at a time: first all penalties together, then λ and each penalty in ever smaller steps."""
    scores: dict[tuple[float, ...], float] = {}

    def score(choice: Choice) -> float:
        key = (choice.lambda_, *np.log10(list(choice.penalties.values())).round(3))
        if key not in scores:
            report("Cross-validating", len(scores))
            scores[key] = folds.score(choice)
        return scores[key]

    best = start
    if tune:
        best = min((_scaled(start, list(start.penalties), power) for power in (0, 1.5, 3, 4.5, 6)), key=score)
    for step in (1.0, 0.5):
        best = min((best._replace(lambda_=lambda_) for lambda_ in lambdas), key=score)
        for kind in best.penalties if tune else ():
            for power in (step, -step):
                while score(moved := _scaled(best, [kind], power)) < score(best):
                    best = moved
    return best._replace(validated=True) if np.isfinite(score(best)) else start


def _scaled(choice: Choice, kinds: list[str], power: float) -> Choice:
    moved = {kind: float(10 ** np.clip(np.log10(choice.penalties[kind]) + power, *_POWERS)) for kind in kinds}
    return choice._replace(penalties=choice.penalties | moved)
