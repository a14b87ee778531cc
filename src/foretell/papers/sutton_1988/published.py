"""Errors read off the published figures. Figure 3 is the one in the paper's erratum."""

import numpy as np
import polars as pl

LAMBDAS = (0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0)
FIGURE_3 = np.array([0.189, 0.190, 0.191, 0.194, 0.200, 0.218, 0.246])
FIGURE_5 = np.array([0.114, 0.108, 0.105, 0.113, 0.130, 0.169, 0.204])
# λ → the errors at α = 0, 0.1, 0.2 and so on.
FIGURE_4 = {
    0.0: (0.236, 0.175, 0.131, 0.114, 0.143, 0.259, 0.524),
    0.3: (0.236, 0.165, 0.122, 0.105, 0.119, 0.163, 0.246),
    0.8: (0.236, 0.156, 0.146, 0.182, 0.239, 0.312, 0.430),
    1.0: (0.236, 0.221, 0.315, 0.455, 0.687),
}
SETS = 100
"""Each published point is a mean over this many training sets."""
READING_ERROR = 0.002
"""How far off a point read from a printed figure is taken to be."""


def table() -> pl.DataFrame:
    """All of the above as figure, lambda, alpha, rmse."""
    rows: list[tuple[int, float, float | None, float]] = [
        *((3, lambda_, None, error) for lambda_, error in zip(LAMBDAS, FIGURE_3, strict=True)),
        *((4, lambda_, step / 10, error) for lambda_, errors in FIGURE_4.items() for step, error in enumerate(errors)),
        *((5, lambda_, None, error) for lambda_, error in zip(LAMBDAS, FIGURE_5, strict=True)),
    ]
    return pl.DataFrame(rows, ["figure", "lambda", "alpha", "rmse"], orient="row")
