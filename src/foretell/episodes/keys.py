"""Stable keys for episode ids."""

import numpy as np
import polars as pl

from foretell.episodes.views import string_views
from foretell.kernels.compiling import Hashes
from foretell.kernels.hashing import absorb_text
from foretell.kernels.threads import in_threads, spans


def stable_keys(ids: pl.DataFrame, seed: int = 0xCBF29CE484222325) -> Hashes:
    """One 64-bit key per row of `ids`, from its text alone: 7 in Parquet and "7" in a CSV get the same."""
    keys = np.full(ids.height, seed, np.uint64)

    def absorb(span: tuple[int, int]) -> None:
        for column in ids[slice(*span)].iter_columns():
            with string_views(column) as (views, buffers):
                absorb_text(views, buffers, keys[slice(*span)])

    in_threads(absorb, spans(ids.height, ids.height))
    return keys
