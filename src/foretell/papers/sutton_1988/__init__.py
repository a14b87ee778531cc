"""Sutton (1988), "Learning to Predict by the Methods of Temporal Differences", and Hans's (2017) replication."""

import numpy as np
import polars as pl

from foretell.papers.reproduction import Reproduction
from foretell.papers.sutton_1988 import figures, published
from foretell.papers.sutton_1988.claims import claims, missing_dip, size_of_sets
from foretell.papers.sutton_1988.experiments import ALPHAS, INFERRED, LAMBDAS, STATED, SetErrors, run
from foretell.papers.sutton_1988.guesses import hans_guesses
from foretell.papers.tables import error_table

SETS = 1000
COLUMNS = ("walks", "lambda", "alpha", "rmse", "std_error")


def reproduce(runs: int | None, random: np.random.Generator) -> Reproduction:
    """Figures 3 to 5. Hans's guesses need every presentation carried out, and get fewer training sets."""
    results = run(runs or SETS, random)
    sets = results.sets
    fewer = max(sets // 5, min(sets, published.SETS))
    tables = _tables(results)
    guessed, explanation = hans_guesses(fewer, random)
    return Reproduction(
        f"Sutton (1988) and Hans (2017): {sets:,} training sets on the five-state walk.",
        {
            "figure-3": figures.against_lambda(3, "repeated presentation", tables["figure-3"], sets),
            "figure-4": figures.against_alpha(tables["figure-4"], sets),
            "figure-5": figures.against_lambda(5, "one presentation at the best α", tables["figure-5"], sets),
            "guesses": figures.guesses(guessed, fewer),
        },
        tables | {"guesses": guessed, "published": published.table()},
        claims(results),
        [explanation, size_of_sets(results), missing_dip(results)],
    )


def _tables(results: SetErrors) -> dict[str, pl.DataFrame]:
    sizes = (STATED, INFERRED)
    repeated = np.array([results.figure_3(walks) for walks in sizes])
    once = np.array([[results.figure_4(walks, each) for each in published.FIGURE_4] for walks in sizes])
    alphas, best = map(np.array, zip(*map(results.figure_5, sizes), strict=True))
    tables = {
        # What repeated presentation converges to does not depend on α.
        "figure-3": error_table(repeated, {"walks": sizes, "lambda": published.LAMBDAS}).with_columns(
            alpha=pl.lit(None, pl.Float64)
        ),
        "figure-4": error_table(once, {"walks": sizes, "lambda": published.FIGURE_4, "alpha": ALPHAS}),
        "figure-5": error_table(best, {"walks": sizes, "lambda": LAMBDAS}).with_columns(alpha=alphas.ravel()),
    }
    return {stem: table.select(COLUMNS) for stem, table in tables.items()}
