"""Simulated logs, and the checks that reading one in parts shares with reading it whole."""

from datetime import datetime

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

ORDERS = ("episode", "time", "shuffled")
READINGS = {
    "rewards": {"reward": "reward", "finished": "done"},
    "reaches": {"reaches": "s0"},
    "time-until": {"time_until": "s0", "where": "size < 9"},
    "bins": {"reward": "reward", "state": "size", "bin": {"size": 4}, "history": 1, "by": "team"},
}


def events(order, episodes=300, seed=0):
    """Dated episodes of about eight rows, with loops, ties in time, and some left unfinished."""
    random = np.random.default_rng(seed)
    lengths = random.geometric(1 / 8, episodes)
    owners = np.repeat(np.arange(episodes), lengths)
    rows = len(owners)
    frame = pl.DataFrame(
        {
            "number": owners,
            "state": [f"s{state}" for state in random.integers(0, 9, rows)],
            "hours": random.integers(0, 5, rows),
            "reward": random.normal(size=rows).round(2),
            "size": random.uniform(0, 10, rows).round(2),
        }
    ).select(
        "state",
        "reward",
        "size",
        episode=pl.format("a rather long id {}", "number"),
        time=datetime(2024, 1, 1) + pl.duration(hours=pl.col("hours").cum_sum().over("number") + 3 * pl.col("number")),
        done=pl.col("number") % 5 != 0,
        team=pl.format("team {}", pl.col("number") % 2),
    )
    if order == "time":
        return frame.sort("time", maintain_order=True)
    return frame.sample(fraction=1.0, shuffle=True, seed=seed) if order == "shuffled" else frame


def assert_same(found, expected):
    """The same table to 1e-9, and the same account of how the log was read."""
    assert found.table.height > 1
    assert_frame_equal(found.table, expected.table, rel_tol=1e-9, abs_tol=1e-9)
    assert found.origin == expected.origin
