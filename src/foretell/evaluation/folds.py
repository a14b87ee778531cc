"""Cross-validation by episode: who is held out when, and what their visits went on to earn."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from foretell.episodes.episodes import Episodes
from foretell.kernels.compiling import Flags, Floats
from foretell.methods.catalogue import fit_log
from foretell.methods.method import Settings
from foretell.methods.values import Values
from foretell.methods.visits import fold_weights, row_returns


class Part(NamedTuple):
    """Some episodes of a log, each for part or all of its weight."""

    episodes: Flags
    weights: Floats

    def of(self, log: Episodes) -> Episodes:
        """These episodes of `log`, with the hashes of their ids in place of the ids, so that none is hashed twice."""
        part = replace(log, ids=None, known_keys=log.keys).take(self.episodes)
        return part if log.weights is None else replace(part, weights=self.weights)


def folds(log: Episodes, count: int) -> Iterator[tuple[Part, Part]]:
    """Training and held-out parts."""
    weights = log.multiples
    for held in fold_weights(log, count):
        training, testing = (Part(w > 0, w[w > 0]) for w in (weights - held, held))
        if len(training.weights) and len(testing.weights):
            yield training, testing


def mean_returns(log: Episodes, discount: float) -> Values:
    """`mc` on the log's states, even if it has features."""
    return fit_log(replace(log, features=None), "mc", Settings(discount, None))


def returns_of(log: Episodes, discount: float) -> Floats:
    """Each row's return; NaN for a row that is not a visit or whose return cannot be told.

    An unfinished episode goes on with `mc`'s value among these same episodes. Scoring only the finished ones would
    favour whatever predicts the short episodes.
    """
    if log.finished.all():
        return row_returns(log, discount, 1.0)
    ahead = mean_returns(log, discount).value[log.states]
    returns = row_returns(log, discount, 1.0, np.nan_to_num(ahead))
    untold = ~log.finished & np.isnan(ahead[log.offsets[1:] - 1])
    returns[np.repeat(untold, log.lengths)] = returns[log.cut_offs] = np.nan
    return returns


def predictions(values: Values, log: Episodes) -> Floats:
    """The value of each row of a log; NaN where there is none."""
    if values.model is not None and log.features is not None:
        return values.model.predict(log.features)
    if values.labels is log.labels:
        return values.value[log.states]
    return np.append(values.value, np.nan)[values.labels.locate(log.labels)][log.states]
