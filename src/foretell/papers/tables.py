"""Measurements as tidy tables."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from foretell.kernels.compiling import Floats
from foretell.papers.evidence import std_error


def error_table(errors: Floats, axes: dict[str, Iterable[Any]]) -> pl.DataFrame:
    """A column for each axis of `errors` but the last, which holds the runs, then `rmse` and `std_error`."""
    places = np.indices(errors.shape[:-1]).reshape(len(axes), -1)
    columns = [
        pl.Series(name, list(labels)).gather(at) for (name, labels), at in zip(axes.items(), places, strict=True)
    ]
    with np.errstate(all="ignore"):
        measured = {"rmse": errors.mean(axis=-1), "std_error": std_error(errors)}
    # A run that diverged leaves no mean to report.
    return pl.DataFrame(columns).with_columns(
        pl.Series(name, np.where(np.isfinite(numbers), numbers, np.nan).ravel(), nan_to_null=True)
        for name, numbers in measured.items()
    )
