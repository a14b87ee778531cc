"""Write the simulated logs of docs/recipes.md: tickets.csv, loans.csv, innings.csv and possessions.csv."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

Generator = np.random.Generator


def draw(rng: Generator, chances: dict):
    return list(chances)[rng.choice(len(chances), p=list(chances.values()))]


def tickets(rng: Generator) -> Iterator[dict]:
    """45 days of a help desk, exported while many tickets are open."""
    chain = {
        "new": (1, {"assigned": 0.85, "closed": 0.15}),
        "assigned": (3, {"waiting for customer": 0.3, "escalated": 0.2, "closed": 0.5}),
        "waiting for customer": (5, {"assigned": 0.7, "closed": 0.3}),
        "escalated": (9, {"waiting for customer": 0.2, "closed": 0.8}),
    }
    for number, day in enumerate(np.sort(rng.uniform(0, 45, 400)), 1):
        status = "new"
        while day < 45:
            yield {
                "ticket": number,
                "changed": f"{datetime(2026, 3, 1) + timedelta(day):%Y-%m-%d %H:%M}",
                "status": status,
            }
            if status == "closed":
                break
            day += rng.exponential(chain[status][0])
            status = draw(rng, chain[status][1])


def loans(rng: Generator) -> Iterator[dict]:
    """A year of monthly statuses, one row per loan."""
    rolls = {
        "current": {"current": 0.86, "30 late": 0.06, "repaid": 0.08},
        "30 late": {"current": 0.45, "30 late": 0.15, "60 late": 0.35, "repaid": 0.05},
        "60 late": {"current": 0.15, "30 late": 0.15, "90 late": 0.70},
        "90 late": {"current": 0.08, "60 late": 0.07, "charged off": 0.85},
    }
    for number in range(1, 501):
        row, status = {"loan": number}, "current"
        for month in range(1, 13):
            row[f"2025-{month:02}"] = status
            status = draw(rng, rolls[status]) if status in rolls else None
        yield row


def innings(rng: Generator) -> Iterator[dict]:
    """Half-innings in which every runner advances as far as the batter does."""
    for inning in range(1, 1001):
        bases = outs = 0
        while outs < 3:
            advance = draw(rng, {0: 0.67, 1: 0.24, 2: 0.05, 3: 0.01, 4: 0.03})
            after = (2 * bases + 1) << (advance - 1) if advance else bases
            shown = "".join(name if bases >> at & 1 else "_" for at, name in enumerate("123"))
            yield {"inning": inning, "bases": shown, "outs": outs, "runs": (after >> 3).bit_count()}
            bases, outs = after & 7, outs + (advance == 0)


def possessions(rng: Generator) -> Iterator[dict]:
    """The ball drifts up a 100 × 100 pitch, and goals come from near the middle of the far end."""
    for possession in range(1, 1501):
        x, y = rng.uniform(0, 75), rng.uniform(0, 100)
        while True:
            goal = rng.random() < 0.6 * np.exp(-np.hypot(100 - x, 0.7 * (y - 50)) / 10)
            yield {"possession": possession, "x": round(x), "y": round(y), "goal": int(goal)}
            if goal or rng.random() < 0.28:
                break
            x, y = np.clip(rng.normal((x + 9, y), 14), 0, 100)


if __name__ == "__main__":
    for simulate in (tickets, loans, innings, possessions):
        log = pl.DataFrame(simulate(np.random.default_rng(0)), infer_schema_length=None)
        log.write_csv(Path(__file__).with_name(f"{simulate.__name__}.csv"))
