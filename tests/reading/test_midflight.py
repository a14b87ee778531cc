from datetime import datetime

import numpy as np
import polars as pl
import pytest

import foretell as ft


def exported(mean_wait, chance, users=20_000, days=30):
    """Simulated users who arrive steadily and, by the given chance, get there after an exponential wait."""
    rng = np.random.default_rng(0)
    start = rng.uniform(0, days, users)
    end = np.where(rng.random(users) < chance, start + rng.exponential(mean_wait, users), np.inf)
    rows = {"episode": np.tile(range(users), 2), "day": np.r_[start, end], "state": ["new"] * users + ["there"] * users}
    frame = pl.DataFrame(rows).filter(pl.col("day") < days)
    return frame.select(
        "episode", "state", time=datetime(2025, 1, 1) + pl.duration(minutes=(pl.col("day") * 1440).cast(int))
    )


def test_recent_arrivals_are_neither_losses_nor_dropped():
    log = exported(mean_wait=3, chance=0.4)
    assert ft.fit(log, reaches="there")["new"] == pytest.approx(0.4, abs=0.02)
    assert ft.fit(log, reaches="there", abandon_after=0)["new"] < 0.38


def test_a_short_export_does_not_flatter_a_slow_queue():
    log = exported(mean_wait=22, chance=1)
    assert ft.fit(log, time_until="there")["new"] == pytest.approx(22, rel=0.04)
    assert ft.fit(log, time_until="there", abandon_after=0)["new"] < 10


def test_an_ending_that_nobody_named_is_pointed_out():
    rows = [(n, day, state) for n in range(60) for day, state in [(0, "open"), (1, "shelved" if n else "closed")]]
    rows += [(1, 100, "closed")]
    frame = pl.DataFrame(rows, schema=["episode", "time", "state"], orient="row")
    assert 'Warning: state "shelved" is worth 58 times' in ft.fit(frame, time_until="closed").summary
    assert "is worth" not in ft.fit(frame, time_until="closed", ends="shelved").summary
