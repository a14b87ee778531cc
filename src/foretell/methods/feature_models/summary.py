"""The table of a feature model: its mean prediction for each level or range of each feature."""

from itertools import pairwise

import numpy as np
import polars as pl

from foretell.episodes.episodes import Episodes
from foretell.episodes.labels import Labels
from foretell.kernels.compiling import Floats
from foretell.methods.feature_models.axes import Frequencies, Knots, column_of
from foretell.methods.visits import visit_weights

_RANGES = 10
_LEVELS = 30
_EMPTY, _OTHER = "(empty)", "(other)"


def summarise(log: Episodes, predictions: Floats, returns: Floats) -> tuple[Labels, pl.DataFrame]:
    """Labels of `feature` and `level`; and for each, its `value`, `observed` mean return, `visits` and `episodes`."""
    assert log.features is not None
    weights, episodes = visit_weights(log), np.repeat(np.arange(len(log)), log.lengths)
    parts = []
    for name in log.features.columns:
        names, ranks, slots = _groups(Frequencies(log.features, name, weights), log.features)
        visits = np.bincount(slots, weights, len(names))
        episode, slot = np.divmod(
            pl.Series((episodes * len(names) + slots)[weights > 0]).unique().to_numpy(), len(names)
        )
        sums = {
            "value": np.bincount(slots, weights * predictions, len(names)),
            "observed": np.bincount(slots, weights * returns, len(names)),
            "visits": visits,
            "episodes": np.bincount(slot, log.multiples[episode], len(names)),
        }
        parts.append(pl.DataFrame({"feature": name, "level": names, "rank": ranks, **sums}).filter(visits > 0))
    table = pl.concat(parts).with_columns(pl.col("value", "observed") / pl.col("visits"))
    # Enums keep the user's order of the features, and ranges from low to high, when the table is sorted.
    levels = table.sort("rank", "level")["level"].unique(maintain_order=True)
    labels = table.select(pl.col("feature").cast(pl.Enum(log.features.columns)), pl.col("level").cast(pl.Enum(levels)))
    return Labels(labels), table


def _groups(seen: Frequencies, features: pl.DataFrame) -> tuple[list[str], Floats, np.ndarray]:
    """The names of a column's groups, numbers that order them, and each row's group."""
    axis = seen.axis(_RANGES + 1 if seen.numeric else _LEVELS)
    if not isinstance(axis, Knots):
        names = [level or _EMPTY for level in axis.levels]
        other = _OTHER if _OTHER not in names else f"({_OTHER})"
        return [*names, other], np.append(np.zeros(len(names)), np.inf), axis.place(features)[0]
    edges, texts = axis.knots, _shortest(axis.knots)
    if seen.counts.drop_nulls().height > len(edges):
        edges = edges[:-1]
        texts = [f"[{low}, {high}{']' if high == texts[-1] else ')'}" for low, high in pairwise(texts)]
    numbers = column_of(features, axis.name, numeric=True).to_numpy()
    slots = np.where(np.isnan(numbers), len(edges), np.searchsorted(edges[1:], numbers, side="right"))
    return [*texts, _EMPTY], np.append(edges, np.inf), slots


def _shortest(numbers: Floats) -> list[str]:
    """Distinct numbers in as few digits as keep them apart, from three up."""
    for digits in range(3, 18):
        texts = [f"{each:.0f}" if 10**digits <= abs(each) < 1e15 else f"{each:.{digits}g}" for each in numbers]
        if len(set(texts)) == len(texts):
            break
    return texts
