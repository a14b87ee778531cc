"""Learners on arrays of features."""

from __future__ import annotations

import os
from typing import Any, Self

from foretell.errors import InputError
from foretell.kernels.compiling import Floats
from foretell.methods.linear.catalogue import LINEAR, PREDICTORS, build, named
from foretell.methods.linear.gradient import Custom, Predictor
from foretell.methods.linear.learner import ArrayLearner
from foretell.storage.archive import Tree, write_archive


class LinearLearner:
    """Make one with `ft.linear_learner` or `ft.gradient_learner`. Features are NumPy arrays or SciPy sparse matrices.

    `step(x, reward, next_x, terminated=False, truncated=False, discount=None, rho=None)` learns from one transition.
    """

    def __init__(self, learner: ArrayLearner) -> None:
        self._learner = learner
        self.step = learner.step  # bound directly: one more call would add a tenth to its time

    def __repr__(self) -> str:
        return f"<LinearLearner: {self._learner.name}, {self._learner.n_features:,} features>"

    def learn(
        self, features: Any, rewards: Any, lengths: Any, finished: Any = None, *, discount: Any = None, rho: Any = None
    ) -> Self:
        """Learn from episodes laid end to end: a row of features and a reward per visit, a length per episode.

        The last row of an episode that is not `finished` only says where it stood. `discount` and the importance ratio
        `rho` may be given for each row, for the step that leaves it. After an error the learner is as it was before.
        """
        self._learner.learn(features, rewards, lengths, finished, discount=discount, rho=rho)
        return self

    @property
    def weights(self) -> Floats:
        """A copy of the weights."""
        return self._learner.weights

    def predict(self, features: Any) -> Any:
        """The value of each row of a table, or of one flat row."""
        return self._learner.predict(features)

    def snapshot(self) -> Tree:
        """The learner as a model file holds it."""
        learner = self._learner
        if isinstance(learner, Custom):
            raise InputError(
                "A learner with your own predictor cannot be saved, because a model file holds no code. "
                "Keep its weights, and pass them to a new one as initial=."
            )
        return {"method": learner.name, "n_features": learner.n_features, "state": learner.snapshot()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the learner to a file, from which `ft.load` goes on, even part-way through an episode."""
        write_archive(path, "linear learner", self.snapshot())


def linear_learner(method: str, n_features: int, **options: Any) -> LinearLearner:
    """A learner of values w·x: `td`, `true-online`, `lstd`, `gtd`, `emphatic` or `swift`.

    All take `lambda_` (0) and `discount` (1), and all but `lstd` take `alpha` (0.01) and `initial` weights (0).
    `lstd` has `penalty`; `gtd` has `beta` and `xi`; `swift` has `theta`, `eta`, `epsilon` and `eta_min`.
    """
    return LinearLearner(build(named(LINEAR, method, "linear method"), n_features, **options))


def gradient_learner(predictor: str | Predictor, n_features: int, **options: Any) -> LinearLearner:
    """TD(λ) for "logistic", or for any function `predictor(weights, x)` that returns a value and its gradient.

    The options are `alpha` (0.01), `lambda_` (0), `discount` (1) and `initial` weights (0).
    """
    if callable(predictor):
        return LinearLearner(build(Custom, predictor, n_features, **options))
    return LinearLearner(build(named(PREDICTORS, predictor, "predictor"), n_features, **options))


def restore(tree: Tree) -> LinearLearner:
    """A learner from its `snapshot()`."""
    learner = build(named(LINEAR | PREDICTORS, tree["method"], "linear method"), tree["n_features"])
    learner.resume(tree["state"])
    return LinearLearner(learner)
