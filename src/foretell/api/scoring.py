"""What a model says about each row of some episodes."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl

from foretell.episodes.episodes import Episodes
from foretell.errors import InputError
from foretell.kernels.compiling import Floats, Indices, Offsets
from foretell.methods.result import Result, free_name


class Scores(NamedTuple):
    """One entry per row. NaN stands for null."""

    state: Indices
    """The index of the row's state in the model, or -1."""
    value: Floats
    change: Floats

    def take(self, rows: Offsets) -> Scores:
        return Scores(self.state[rows], self.value[rows], self.change[rows])

    def spread(self, rows: Offsets, size: int) -> Scores:
        """`size` scores, with these at `rows` and nulls elsewhere."""
        spread = Scores(np.full(size, -1, np.int32), np.full(size, np.nan), np.full(size, np.nan))
        spread.state[rows], spread.value[rows], spread.change[rows] = self
        return spread

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame(self._asdict(), nan_to_null=True)

    def nulls(self, result: Result) -> Counter[str]:
        """How many rows have no value, by the reason."""
        unseen = int(np.count_nonzero(self.state < 0)) if result.values.model is None else 0
        return Counter(unseen=unseen, valueless=int(np.count_nonzero(np.isnan(self.value))) - unseen)


def score(result: Result, log: Episodes) -> Scores:
    """change = reward + γ V(next) − V(this), with V(next) 0 after a finished episode and unknown after an open one."""
    states, value = _values(result, log)
    change = np.empty(len(value))
    np.multiply(value[1:], result.settings.discount, out=change[:-1])
    change[log.offsets[1:] - 1] = np.where(log.finished, 0.0, np.nan)
    change += log.rewards
    change -= value
    return Scores(states, value, change)


def beside(frame: pl.DataFrame, result: Result, scores: pl.DataFrame) -> pl.DataFrame:
    """A log's rows with their value, low, high and change. `scores` is as `Scores.frame` gives, or null."""
    intervals = result.values.intervals
    if intervals is None or result.values.model is not None:
        low = high = scores["value"].clear(scores.height)
    else:
        states = scores["state"].fill_null(-1).to_numpy()
        low, high = (
            pl.Series(np.append(edge, np.nan)[states], nan_to_null=True) for edge in (intervals.low, intervals.high)
        )
    ours = {"value": scores["value"], "low": low, "high": high, "change": scores["change"]}
    return frame.hstack([cells.alias(free_name(name, frame.columns)) for name, cells in ours.items()])


def _values(result: Result, log: Episodes) -> tuple[Indices, Floats]:
    values = result.values
    if values.model is not None:
        if log.features is None:
            raise InputError("This model predicts from features. Read the log with the same --feature columns.")
        return np.full(len(log.states), -1, np.int32), values.model.predict(log.features)
    ours, theirs = values.labels.frame.columns, log.labels.frame.columns
    if len(ours) != len(theirs) and values.labels.objects is None:
        raise InputError(f"The model's states are made of {', '.join(ours)}, and this log's of {', '.join(theirs)}.")
    places = values.labels.locate(log.labels)
    return places[log.states], np.append(values.value, np.nan)[places][log.states]
