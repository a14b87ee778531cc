"""Results made by hand, so that what is shown can be checked against known numbers."""

import numpy as np
import polars as pl

from foretell.episodes.labels import Labels
from foretell.episodes.origin import Origin
from foretell.methods.method import Settings
from foretell.methods.result import Result
from foretell.methods.values import Intervals, Transitions, Values

HOSTILE = ["<script>alert(1)</script>", r"$\frac$", "[bold red]x[/]", "\x1b[2Jwiped", "</script><!--", "=SUM(A1)"]
HELD_OUT = pl.DataFrame(
    {"predicted": [0.1, 0.7], "observed": [0.12, 0.6], "low": [0.1, 0.5], "high": [0.14, 0.7], "visits": [300, 100]}
)


def result(labels, value, *, visits=None, margin=0.02, chance=True, steps=None, by=None, columns=None, **more):
    """`labels` is a list of names or a dict of columns, and `steps` a list of (source, target, count, reward)."""
    frame = pl.DataFrame(labels if isinstance(labels, dict) else {"page": labels})
    value = np.array(value, float)
    visits = np.full(len(value), 100.0) if visits is None else np.array(visits, float)
    if steps is not None:
        source, target, counts, rewards = np.array(steps, float).T
        steps = Transitions(source.astype(np.int32), target.astype(np.int32), counts, rewards)
    values = Values(
        Labels(frame),
        value,
        visits,
        visits,
        total_episodes=1200,
        unfinished_episodes=34,
        intervals=None if margin is None else Intervals(value - margin, value + margin, value * 0 + margin / 2),
        columns={name: np.array(column) for name, column in (columns or {}).items()},
        bounds=(0, 1) if chance else (-np.inf, np.inf),
        transitions=steps,
        **more,
    )
    quantity = 'chance of reaching "paid"' if chance else "expected total runs"
    origin = Origin(("log.csv",), 5000, {"episode": "user", "state": ", ".join(frame.columns)}, quantity, by=by)
    return Result(values, origin, "auto", Settings())


def funnel():
    return result(
        ["home", "pricing", "checkout", "limbo"],
        [0.1, 0.25, 0.8, np.nan],
        visits=[1200, 500, 150, 0],
        steps=[(0, 1, 450, 0), (1, 2, 150, 0), (1, 0, 60, 0), (2, 1, 50, 0), (0, 0, 20, 0), (0, 3, 2, 0)],
        columns={
            "mc": [0.1, 0.26, 0.8, np.nan],
            "ce": [0.1, 0.2, 0.8, np.nan],
            "history_matters": [False, True, False, False],
        },
    )


def two_groups():
    difference = np.array([-0.1, 0.01, 0.1, -0.01])
    return result(
        {"arm": ["old", "old", "trial", "trial"], "page": ["home", "cart", "home", "cart"]},
        [0.1, 0.61, 0.2, 0.6],
        by="arm",
        columns={"difference": difference, "difference_low": difference - 0.03, "difference_high": difference + 0.03},
    )
