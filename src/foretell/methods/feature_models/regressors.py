"""Fitted iteration: a scikit-learn regressor is fitted to λ-returns that its last fit completes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any
from zipfile import ZIP_DEFLATED

import numpy as np
import polars as pl

from foretell.episodes.episodes import Episodes
from foretell.errors import InputError, import_extra
from foretell.kernels.compiling import Floats
from foretell.methods.feature_models.axes import Axis, Knots, axis_tree, column_of, restore_axis
from foretell.methods.feature_models.penalised import LinearModel
from foretell.methods.visits import fold_weights, row_returns, visit_weights
from foretell.progress import report

_ROUNDS = 12
_INDICATORS = 64
_BOOSTED_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"


@dataclass(frozen=True)
class Inputs:
    """Feature columns as the finite numbers that any regressor takes.

    A number stays as it is, and a gap is filled and flagged. The common levels of a category get an indicator each.
    Where there are more, a further column holds each level's rank, from the most common down.
    """

    axes: list[Axis]
    gappy: list[str]
    """The columns that had gaps in the log."""

    def table(self, features: pl.DataFrame) -> Floats:
        """One row of numbers for each row of `features`."""
        columns: list[Any] = []
        for axis in self.axes:
            if isinstance(axis, Knots):
                numbers = column_of(features, axis.name, numeric=True)
                columns.append(numbers.fill_null(float(np.median(axis.knots))).to_numpy())
                columns += [numbers.is_null().to_numpy()] if axis.name in self.gappy else []
            else:
                slots, _ = axis.place(features)
                columns += [slots == slot for slot in range(min(len(axis.levels), _INDICATORS))]
                columns += [slots] if len(axis.levels) > _INDICATORS else []
        return np.stack(columns, axis=1, dtype=np.float64)


@dataclass(frozen=True)
class RegressorModel:
    """A fitted value for any row."""

    inputs: Inputs
    regressor: Any
    bounds: tuple[float, float]
    base: LinearModel | None
    """What the regressor adds to."""

    def predict(self, features: pl.DataFrame) -> Floats:
        """The value of each row."""
        parts = [np.ravel(self.regressor.predict(self.inputs.table(part))) for part in features.iter_slices(500_000)]
        base = 0.0 if self.base is None else self.base.predict(features)
        values: Floats = base + np.concatenate([np.zeros(0), *parts])
        return values.clip(*self.bounds)

    def snapshot(self) -> dict[str, Any]:
        """Refused where the file could not be loaded safely."""
        skops = import_extra("skops.io", "sklearn")
        packed = skops.dumps(self.regressor, compression=ZIP_DEFLATED)
        if untrusted := _untrusted(packed, _is_boosted(self.regressor)):
            raise InputError(
                f"Cannot save this {type(self.regressor).__name__}: skops does not trust {untrusted}, so loading it "
                'would not be safe. The models "linear" and "boosted" can be saved, as can most linear regressors.'
            )
        return {
            "model": "regressor",
            "axes": [axis_tree(axis) for axis in self.inputs.axes],
            "gappy": self.inputs.gappy,
            "skops": np.frombuffer(packed, np.uint8),
            "boosted": _is_boosted(self.regressor),
            "bounds": self.bounds,
            "base": self.base and self.base.snapshot(),
        }

    @classmethod
    def restore(cls, tree: dict[str, Any]) -> RegressorModel:
        skops, packed = import_extra("skops.io", "sklearn"), tree["skops"].tobytes()
        if untrusted := _untrusted(packed, tree["boosted"]):
            raise InputError(f"This model holds {untrusted}, which is not safe to load. Fit it again.")
        inputs = Inputs([restore_axis(axis) for axis in tree["axes"]], tree["gappy"])
        regressor = skops.loads(packed, trusted=[_BOOSTED_TREE] if tree["boosted"] else [])
        if tree["boosted"]:
            no_rows = pl.DataFrame(schema={axis.name: pl.String for axis in inputs.axes})
            _check_trees(regressor, inputs.table(no_rows).shape[1])
        return cls(inputs, regressor, tree["bounds"], tree["base"] and LinearModel.restore(tree["base"]))


def fit_regressor(
    log: Episodes, model: Any, start: LinearModel, discount: float, lambda_: float
) -> tuple[RegressorModel, int]:
    """`model`, "boosted" or a regressor to copy, fitted from the values of `start`; and how many rounds that took."""
    assert log.features is not None
    inputs = Inputs(start.basis.axes, [column.name for column in log.features if column.has_nulls()])
    table, values = inputs.table(log.features), start.predict(log.features)
    # Trees that stop early fall short of their targets, and each round would add to that. So they only correct `start`.
    fit, base, offset = (_Boosting(log), start, values) if isinstance(model, str) else (_Copies(log, model), None, 0.0)
    targets, previous = row_returns(log, discount, lambda_, values), np.inf
    for done in range(1, _ROUNDS + 1):
        report("Fitting the regressor", done)
        regressor = fit(table, targets - offset)
        values = np.clip(offset + np.ravel(regressor.predict(table)), *start.bounds)
        fitted, targets = targets, row_returns(log, discount, lambda_, values)
        change = np.sqrt(np.mean((targets - fitted) ** 2))
        # A change that no longer shrinks is the regressor's own noise.
        if change <= 1e-3 * targets.std() or change > 0.95 * previous:
            break
        previous = change
    return RegressorModel(inputs, regressor, start.bounds, base), done


class _Copies:
    """Fits copies of the user's regressor."""

    def __init__(self, log: Episodes, model: Any) -> None:
        self.model = model
        weights = visit_weights(log)
        self.visits = weights > 0
        self.options = {} if log.weights is None else {"sample_weight": weights[self.visits]}
        takes = import_extra("sklearn.utils.validation", "sklearn").has_fit_parameter
        if self.options and not takes(model, "sample_weight"):
            raise InputError(f"{type(model).__name__} takes no sample_weight, which a weighted log needs. Use another.")

    def __call__(self, table: Floats, targets: Floats) -> Any:
        copy = import_extra("sklearn.base", "sklearn").clone(self.model)
        copy.fit(table[self.visits], targets[self.visits], **self.options)
        return copy


class _Boosting:
    """Fits boosted trees to all visits, as many trees as held-out episodes bore out in the first round.

    scikit-learn's own early stopping holds out rows, whose neighbours in the same episode give their returns away.
    """

    def __init__(self, log: Episodes) -> None:
        self.booster = import_extra("sklearn.ensemble", "sklearn").HistGradientBoostingRegressor
        self.weights, self.held = visit_weights(log), visit_weights(log, next(fold_weights(log)))
        self.weighted = log.weights is not None
        self.trees: int | None = None

    def __call__(self, table: Floats, targets: Floats) -> Any:
        if self.trees is None:
            self.trees = self._count_trees(table, targets)
        return self._fit(table, targets, self.weights, max_iter=self.trees, early_stopping=False)

    def _count_trees(self, table: Floats, targets: Floats) -> int:
        held, rest = self.held > 0, self.weights - self.held
        if not held.any() or not rest.any():
            return 50
        checks = {"X_val": table[held], "y_val": targets[held], "sample_weight_val": self.held[held]}
        trial = self._fit(table, targets, rest, checks, max_iter=500, early_stopping=True, tol=0)
        return max(1, int(np.argmax(trial.validation_score_)))

    def _fit(self, table: Floats, targets: Floats, weights: Floats, checks: Any = None, **options: Any) -> Any:
        used = weights > 0
        leaf = max(1, round(20 / weights[used].mean()))  # in rows, each of which may stand for many visits
        booster = self.booster(
            max_leaf_nodes=15, min_samples_leaf=leaf, l2_regularization=10, random_state=0, **options
        )
        return booster.fit(table[used], targets[used], weights[used] if self.weighted else None, **(checks or {}))


def _is_boosted(regressor: Any) -> bool:
    booster = import_extra("sklearn.ensemble", "sklearn").HistGradientBoostingRegressor
    return type(regressor) is booster and getattr(regressor, "_preprocessor", None) is None


def _untrusted(packed: bytes, boosted: bool) -> str:
    """The types in a skops file that neither skops nor `_check_trees` vouches for."""
    names = import_extra("skops.io", "sklearn").get_untrusted_types(data=packed)
    return ", ".join(name for name in names if not (boosted and name == _BOOSTED_TREE))


def _check_trees(regressor: Any, width: int) -> None:
    """skops distrusts boosted trees because scikit-learn follows their indices unchecked. So check them."""

    def is_sound(nodes: Any) -> bool:
        at = np.flatnonzero(nodes["is_leaf"] == 0)
        forks = nodes[at]
        onward = [(forks[side] > at) & (forks[side] < len(nodes)) for side in ("left", "right")]
        known = (forks["feature_idx"] >= 0) & (forks["feature_idx"] < width) & (forks["is_categorical"] == 0)
        return len(nodes) > 0 and bool(np.all([*onward, known]))

    if not (_is_boosted(regressor) and all(is_sound(tree.nodes) for trees in regressor._predictors for tree in trees)):
        raise InputError("The trees of this model are damaged. Fit it again.")
