"""The difference between two groups of episodes, state by state."""

from dataclasses import replace

import numpy as np
import polars as pl

from foretell.episodes.labels import Labels
from foretell.methods.values import Values


def with_differences(values: Values) -> Values:
    """Where the first label column has two values, add each state's value minus that of its twin in the other group."""
    frame = values.labels.frame
    group = frame.to_series()
    if frame.width < 2 or group.n_unique() != 2:
        return values
    both = group.unique(maintain_order=True)
    other = both.gather(group.eq_missing(both[:1]).cast(pl.UInt32))
    twin = values.labels.locate(Labels(frame.with_columns(other)))

    value = values.value
    low, high = values.intervals[:2] if values.intervals else np.full((2, len(value)), np.nan)
    difference = np.where(twin >= 0, value - value[twin], np.nan)
    # The groups share no episodes, so the distances to the ends of their intervals add in squares (Newcombe's rule).
    added = {
        "difference": difference,
        "difference_low": difference - np.hypot(value - low, (high - value)[twin]),
        "difference_high": difference + np.hypot(high - value, (value - low)[twin]),
    }
    return replace(values, columns={**values.columns, **added})
