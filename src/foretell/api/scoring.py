"""What a model says about each row of some episodes."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from foretell.episodes.episodes import Episodes
from foretell.errors import InputError
from foretell.kernels.compiling import Offsets
from foretell.methods.result import Result

Scores = NDArray[np.void]
SCORE = np.dtype([("position", np.int64), ("value", np.float64), ("change", np.float64), ("state", np.int32)])
"""A row's `state` is its index in the model, or -1."""


def score(result: Result, log: Episodes) -> Scores:
    """One score per row, at positions 0, 1, …

    change = reward + γ V(next) − V(this), where V(next) is 0 after a finished episode and unknown after an open one.
    """
    values, scores = result.values, np.empty(len(log.states), SCORE)
    if values.model is not None:
        if log.features is None:
            raise InputError("This model predicts from features. Read the log with the same --feature columns.")
        states = np.full(len(log.states), -1, np.int32)
        value = values.model.predict(log.features)
    else:
        ours, theirs = values.labels.frame.columns, log.labels.frame.columns
        if len(ours) != len(theirs) and values.labels.objects is None:
            raise InputError(
                f"The model's states are made of {', '.join(ours)}, and this log's of {', '.join(theirs)}."
            )
        states = values.labels.locate(log.labels).take(log.states)
        value = np.append(values.value, np.nan).take(states)
    following = np.roll(value, -1)
    following[log.offsets[1:] - 1] = np.where(log.finished, 0.0, np.nan)
    discount = result.settings.discount
    scores["position"], scores["state"], scores["value"] = np.arange(len(value)), states, value
    scores["change"] = log.rewards + discount * following - value
    return scores


def nulls(result: Result, scores: Scores) -> Counter[str]:
    """How many rows have no value, by the reason."""
    blank = np.isnan(scores["value"])
    unseen = int((blank & (scores["state"] < 0)).sum()) if result.values.model is None else 0
    return Counter(unseen=unseen, valueless=int(blank.sum()) - unseen)


def open_rows(log: Episodes) -> Offsets:
    """The last row of each unfinished episode."""
    return log.offsets[1:][~log.finished] - 1
