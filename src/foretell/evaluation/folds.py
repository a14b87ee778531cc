"""Cross-validation by episode: who is held out when, and what their visits went on to earn."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from foretell.episodes.episodes import Episodes
from foretell.kernels.compiling import Floats, Offsets
from foretell.methods.catalogue import fit_log
from foretell.methods.method import Settings
from foretell.methods.returns import discounted_returns
from foretell.methods.values import Values


class Part(NamedTuple):
    """Some episodes of a log, each for part or all of its weight."""

    episodes: Offsets
    weights: Floats

    def of(self, log: Episodes) -> Episodes:
        return replace(log.take(self.episodes), weights=None if log.weights is None else self.weights)


def folds(log: Episodes, count: int) -> Iterator[tuple[Part, Part]]:
    """Training and held-out parts, chosen by id and so the same in any order.

    An episode of weight w is w episodes, which scatter over the folds.
    """
    order = np.argsort(log.keys, kind="stable")
    weights = np.ones(len(log)) if log.weights is None else log.weights
    copies = np.clip(np.floor(weights[order]) - 1, 0, 2**62).astype(np.int64)
    first = weights[order] - copies
    rng = np.random.default_rng(0)
    for fold in range(count):
        drawn = rng.binomial(copies, 1 / (count - fold))
        copies -= drawn
        held = np.empty(len(log))
        held[order] = drawn + first * (np.arange(len(log)) % count == fold)
        training, testing = (Part(np.flatnonzero(w > 0), w[w > 0]) for w in (weights - held, held))
        if len(training.episodes) and len(testing.episodes):
            yield training, testing


def returns_of(log: Episodes, discount: float) -> Floats:
    """Each row's return; NaN for a row that is not a visit or whose return cannot be told.

    An unfinished episode goes on with `mc`'s value among these same episodes. Scoring only the finished ones would
    favour whatever predicts the short episodes.
    """
    last = log.offsets[1:] - 1
    rewards, ends = log.rewards.copy(), np.zeros(len(log.rewards), np.bool_)
    ends[last] = True
    if log.finished.all():
        return np.asarray(discounted_returns(rewards, terminated=ends, discount=discount), np.float64)
    stops = last[~log.finished]
    ahead = fit_log(replace(log, features=None), "mc", Settings(discount, None)).value[log.states[stops]]
    rewards[stops] = np.nan_to_num(ahead)
    returns = np.asarray(discounted_returns(rewards, terminated=ends, discount=discount), np.float64)
    untold = np.zeros(len(log), np.bool_)
    untold[~log.finished] = np.isnan(ahead)
    returns[np.repeat(untold, log.lengths)] = returns[stops] = np.nan
    return returns


def predictions(values: Values, log: Episodes) -> Floats:
    """The value of each row of a log; NaN where there is none."""
    if values.model is not None and log.features is not None:
        return values.model.predict(log.features)
    if values.labels is log.labels:
        return values.value[log.states]
    return np.append(values.value, np.nan)[values.labels.locate(log.labels)][log.states]


def row_weights(log: Episodes) -> Floats:
    return np.ones(len(log.states)) if log.weights is None else np.repeat(log.weights, log.lengths)
