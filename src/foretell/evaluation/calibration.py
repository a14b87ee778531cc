"""Whether what was predicted came true, on episodes that the fit did not see."""

import numpy as np
import polars as pl

from foretell.episodes.episodes import Episodes
from foretell.episodes.log import Log
from foretell.errors import ForetellError
from foretell.evaluation.folds import folds, predictions, returns_of
from foretell.methods.catalogue import fit_log
from foretell.methods.method import Settings
from foretell.methods.visits import visit_weights

_SAMPLE_ROWS = 500_000
_FOLDS = 3
_BINS = 10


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
    for fold, (training, testing) in enumerate(folds(log, _FOLDS)):
        held = testing.of(log)
        try:
            values = fit_log(training.of(log), method, Settings(settings.discount, None, settings.options))
        except ForetellError:  # what the whole log allows, a part of it may not
            return None
        rows = {
            "episode": np.repeat(testing.episodes * _FOLDS + fold, held.lengths),
            "predicted": predictions(values, held),
            "observed": returns_of(held, settings.discount),
            "weight": visit_weights(held),
        }
        parts.append(pl.DataFrame(rows).drop_nans())
    visits = pl.concat(parts) if parts else pl.DataFrame()
    return _binned(visits) if visits.height and visits.unique("episode")["weight"].sum() >= 30 else None


def _binned(visits: pl.DataFrame) -> pl.DataFrame:
    predicted, weights = visits["predicted"].to_numpy(), visits["weight"].to_numpy()
    # Half the edges are quantiles and half are evenly spaced, so that rare high values get bins too.
    shares = np.linspace(0, 1, _BINS // 2 + 1)[1:-1]
    quantiles = np.quantile(predicted, shares, weights=weights, method="inverted_cdf")
    edges = np.unique([*quantiles, *(predicted.min() + shares * np.ptp(predicted))])
    weight, rows, observed = pl.col("weight"), pl.col("rows"), pl.col("observed")
    by_episode = (
        visits.with_columns(bin=np.searchsorted(edges, predicted))
        .group_by("bin", "episode", maintain_order=True)
        .agg(pl.col("predicted", "observed").sum(), weight.first(), rows=pl.len())
    )
    total = (weight * rows).sum()
    mean = (weight * observed).sum() / total
    margin = 1.96 * (weight * (observed - rows * mean) ** 2).sum().sqrt() / total
    table = by_episode.group_by("bin").agg(
        predicted=(weight * pl.col("predicted")).sum() / total,
        observed=mean,
        low=mean - margin,
        high=mean + margin,
        visits=total,
        episodes=weight.sum(),
    )
    least, most = visits["observed"].min(), visits["observed"].max()
    kept = table.filter(pl.col("episodes") >= 5).sort("bin").drop("bin", "episodes")
    return kept.with_columns(pl.col("low", "high").clip(least, most))  # type: ignore[arg-type]
