"""Values for a log whose rows are described by features instead of one state."""

from typing import Any

import numpy as np

from foretell.arguments import check_fraction, check_number
from foretell.episodes.episodes import Episodes
from foretell.episodes.log import Log
from foretell.errors import InputError
from foretell.methods.feature_models.axes import Levels
from foretell.methods.feature_models.penalised import Choice, LinearModel, fit_linear
from foretell.methods.feature_models.regressors import RegressorModel, fit_regressor
from foretell.methods.feature_models.summary import summarise
from foretell.methods.method import Settings
from foretell.methods.values import Values
from foretell.methods.visits import row_returns, visit_weights
from foretell.wording import quoted, suggestion

OPTIONS = ("model", "lambda_", "penalty")
MODELS = ("linear", "boosted")


def fit_features(log: Log, settings: Settings) -> Values:
    """Fit a model of the rows. Its table is a summary: the mean prediction for each level or range of each feature."""
    kind, lambda_, penalty = _checked_options(settings.options)
    log = _checked_log(log, settings.discount)
    assert log.features is not None
    linear, choice = fit_linear(log, settings.discount, lambda_, penalty)
    model: LinearModel | RegressorModel = linear
    chosen = [name for name, given in {"λ": lambda_, "the penalty": penalty}.items() if given is None]
    notes = _describe(choice, chosen)
    if not (isinstance(kind, str) and kind == "linear"):
        model, rounds = fit_regressor(log, kind, linear, settings.discount, choice.lambda_)
        name = "penalised LSTD(λ) plus boosted trees" if isinstance(kind, str) else type(kind).__name__
        notes = [f"The model is {name}, fitted to λ-returns with λ = {choice.lambda_:g} (rounds: {rounds})."]
    predictions = model.predict(log.features)
    labels, table = summarise(log, predictions, row_returns(log, settings.discount, 1.0, predictions))
    weights = log.multiples
    return Values(
        labels,
        np.clip(table["value"].to_numpy(), *model.bounds),
        table["visits"].to_numpy(writable=True),
        table["episodes"].to_numpy(writable=True),
        total_episodes=float(weights.sum()),
        unfinished_episodes=float(weights[~log.finished].sum()),
        columns={"observed": table["observed"].to_numpy(writable=True)},
        bounds=model.bounds,
        notes=(
            *notes,
            *_pooled_levels(linear, log),
            "The table gives the mean prediction (value) and mean return (observed) of the rows at each level.",
        ),
        model=model,
    )


def restore_model(tree: dict[str, Any]) -> LinearModel | RegressorModel:
    """A model from its `snapshot()`."""
    return LinearModel.restore(tree) if tree["model"] == "linear" else RegressorModel.restore(tree)


def _checked_options(options: dict[str, Any]) -> tuple[Any, float | None, float | None]:
    for name in options:
        if name not in OPTIONS:
            raise InputError(f"A fit to features has no option {quoted(name)}. {suggestion(name, OPTIONS)}")
    model, lambda_, penalty = options.get("model", "linear"), options.get("lambda_"), options.get("penalty")
    if isinstance(model, str):
        if model not in MODELS:
            raise InputError(f"There is no model {quoted(model)}. {suggestion(model, MODELS)}")
    elif (
        isinstance(model, type)
        or getattr(getattr(model, "__sklearn_tags__", str)(), "estimator_type", "") != "regressor"
    ):
        raise InputError(
            f'model must be "linear", "boosted" or a scikit-learn regressor such as Ridge(), not {model!r}.'
        )
    return (
        model,
        None if lambda_ is None else check_fraction("lambda_", lambda_),
        # The basis is redundant, so some penalty is needed to settle its weights.
        None if penalty is None else max(check_number("penalty", penalty, least=0), 1e-8),
    )


def _checked_log(log: Log, discount: float) -> Episodes:
    if not isinstance(log, Episodes) or log.features is None:
        raise InputError("A fit to features needs a log in memory that was read with --feature.")
    if not visit_weights(log).any():
        raise InputError("Every episode is unfinished and has one row, so there is no step to learn from.")
    if discount == 1 and not log.finished.any():
        raise InputError(
            "No episode has finished, so the log cannot give a value at discount 1. "
            "Check the options that name the endings, or give a --discount below 1."
        )
    return log


def _describe(choice: Choice, chosen: list[str]) -> list[str]:
    penalties = ", ".join(f"{penalty:.3g} on {kind}" for kind, penalty in choice.penalties.items())
    notes = [f"The model is penalised LSTD(λ) with λ = {choice.lambda_:g} and a penalty of {penalties}."]
    if choice.validated:
        notes.append(f"Cross-validation by episode chose {' and '.join(chosen)}.")
    elif chosen:
        notes.append(f"There are too few episodes to choose {' and '.join(chosen)} by cross-validation.")
    return notes


def _pooled_levels(model: LinearModel, log: Episodes) -> list[str]:
    assert log.features is not None
    return [
        f"Column {quoted(axis.name)} has {seen:,} levels. "
        f"The {len(axis.levels):,} most common have an effect of their own, and the rest share one."
        for axis in model.basis.axes
        if isinstance(axis, Levels) and (seen := log.features[axis.name].n_unique()) > len(axis.levels)
    ]
