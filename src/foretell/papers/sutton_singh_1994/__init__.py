"""Sutton and Singh (1994), "On Step-Size and Bias in Temporal-Difference Learning"."""

import numpy as np
import polars as pl

from foretell.papers.reproduction import Reproduction
from foretell.papers.sutton_singh_1994 import figures
from foretell.papers.sutton_singh_1994.best_lambda import best_lambda
from foretell.papers.sutton_singh_1994.claims import acyclic_claims, pyramid_claims
from foretell.papers.sutton_singh_1994.experiments import Experiment, acyclic_tasks, conventional_methods, pyramids
from foretell.papers.sutton_singh_1994.identities import identities
from foretell.papers.sutton_singh_1994.long_run import long_run
from foretell.papers.tables import error_table
from foretell.tasks import pyramid

PYRAMIDS, ACYCLIC_TASKS = 50, 100
DRAWN_HEIGHT = 11


def reproduce(runs: int | None, random: np.random.Generator) -> Reproduction:
    """Figures 1 to 3. The open questions take more work a run, and get fewer runs."""
    drawn = pyramid(DRAWN_HEIGHT, random)
    conventional = conventional_methods(random)
    second = pyramids(runs or PYRAMIDS, conventional, random)
    third = acyclic_tasks(runs or ACYCLIC_TASKS, random)
    fewer = max(2, second.runs * 2 // 5)
    late, winner = long_run(fewer, random)
    lambdas, rule = best_lambda((max(2, second.runs // 5), max(2, third.runs // 2)), random)
    equalities, backward = identities(random)
    tables = {"figure-1": figures.pyramid_table(drawn), "figure-2": _table(second), "figure-3": _table(third)}
    return Reproduction(
        f"Sutton and Singh (1994): {second.runs:,} pyramids and {third.runs:,} random acyclic tasks.",
        {
            "figure-1": figures.pyramid_figure(drawn, DRAWN_HEIGHT),
            "figure-2": figures.learning_curves(
                "Figure 2: the pyramid task", tables["figure-2"], second.runs, [0.01, 0.02, 0.05, 0.1, 0.2]
            ),
            "figure-3": figures.learning_curves(
                "Figure 3: the random acyclic task", tables["figure-3"], third.runs, [0.05, 0.1, 0.2, 0.4]
            ),
            "long-run": figures.long_run_figure(late, fewer),
            "best-lambda": figures.best_lambda_figure(lambdas),
        },
        tables | {"long-run": late, "best-lambda": lambdas},
        equalities + pyramid_claims(second, list(conventional)) + acyclic_claims(third),
        [winner, backward, rule],
    )


def _table(results: Experiment) -> pl.DataFrame:
    errors = np.array([results.curve(method) for method in results.methods])
    return error_table(errors, {"method": results.methods, "trial": results.trials})
