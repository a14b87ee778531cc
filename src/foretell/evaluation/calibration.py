"""Whether what was predicted came true, on episodes that the fit did not see."""

import numpy as np
import polars as pl

from foretell.episodes.episodes import Episodes
from foretell.episodes.log import Log
from foretell.errors import ForetellError
from foretell.evaluation.folds import folds, predictions, returns_of
from foretell.kernels.compiling import Floats, Offsets
from foretell.methods.catalogue import fit_log
from foretell.methods.method import Settings

_SAMPLE_ROWS = 500_000
_FOLDS = 3
_BINS = 10
_FEWEST_EPISODES, _FEWEST_IN_A_BIN = 30, 5


def sample_of(log: Log) -> Episodes:
    """Episodes enough for a report, picked by id from the log's first batch."""
    batch = next(log.batches())
    share = _SAMPLE_ROWS / len(batch.states)
    if share >= 1:
        return batch
    return batch.take(np.sort(np.argsort(batch.keys)[: max(int(share * len(batch)), 1)]))


def calibration(log: Episodes, method: str, settings: Settings) -> pl.DataFrame | None:
    """Held-out visits in bins of predicted value: `predicted`, `observed`, `low`, `high` and `visits`.

    None if the log is too small to hold any out.
    """
    parts = []
    for training, testing in folds(log, _FOLDS):
        held = testing.of(log)
        try:
            values = fit_log(training.of(log), method, Settings(settings.discount, None, settings.options))
        except ForetellError:  # what the whole log allows, a part of it may not
            return None
        parts.append((predictions(values, held), returns_of(held, settings.discount), held.lengths, held.multiples))
    if not parts:
        return None
    predicted, observed, lengths, weights = map(np.concatenate, zip(*parts, strict=True))
    known = ~np.isnan(predicted + observed)
    episode = np.repeat(np.arange(len(lengths)), lengths)[known]
    if weights[np.bincount(episode, minlength=len(weights)) > 0].sum() < _FEWEST_EPISODES:
        return None
    return _binned(predicted[known], observed[known], episode, weights)


def _binned(predicted: Floats, observed: Floats, episode: Offsets, weights: Floats) -> pl.DataFrame:
    """From each visit's prediction, return and episode, and each episode's weight. Errors are clustered by episode."""
    edges = _edges(predicted, weights[episode])
    cells = episode * _BINS + np.searchsorted(edges, predicted)
    sums = [np.bincount(cells, each, len(weights) * _BINS).reshape(-1, _BINS) for each in (None, predicted, observed)]
    episodes = weights @ (sums[0] > 0)
    filled = episodes >= _FEWEST_IN_A_BIN
    rows, foretold, earned = (each[:, filled] for each in sums)
    visits = weights @ rows
    mean = weights @ earned / visits
    margin = 1.96 * np.sqrt(weights @ (earned - rows * mean) ** 2) / visits
    # A few episodes that happen to agree show no spread. By the rule of three, 3 in n could still go otherwise.
    margin = np.maximum(margin, np.ptp(observed) * 3 / (episodes[filled] + 3))
    low, high = np.clip([mean - margin, mean + margin], observed.min(), observed.max())
    return pl.DataFrame(
        {"predicted": weights @ foretold / visits, "observed": mean, "low": low, "high": high, "visits": visits}
    )


def _edges(predicted: Floats, weights: Floats) -> Floats:
    """Half are quantiles and half are evenly spaced, so that rare high values get bins too."""
    shares = np.linspace(0, 1, _BINS // 2 + 1)[1:-1]
    # Weighted quantiles take a full sort.
    quantiles = np.quantile(predicted, shares, weights=weights if np.ptp(weights) else None, method="inverted_cdf")
    return np.unique([*quantiles, *(predicted.min() + shares * np.ptp(predicted))])
