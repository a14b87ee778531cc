"""Do the intervals hold the truth when a log is exported while a third or more of its episodes are open?

Usage: python benchmarks/midflight.py [RUNS]. All logs are simulated, with steady arrivals.
"""

import sys
from bisect import bisect_left
from datetime import datetime
from itertools import accumulate

import numpy as np
import polars as pl

import foretell as ft

# State → (mean days until the next row, {next state: chance}). With the chance that is left, the episode goes silent.
FUNNEL = {
    "visit": (2, {"trial": 0.5, "pricing": 0.2}),
    "pricing": (3, {"trial": 0.3, "visit": 0.1, "paid": 0.2}),
    "trial": (7, {"paid": 0.4, "pricing": 0.2}),
}
TICKETS = {
    "new": (4, {"working": 0.9, "closed": 0.1}),
    "working": (9, {"waiting": 0.4, "closed": 0.6}),
    "waiting": (7, {"working": 1.0}),
}


def exported(chain: dict, days: float, episodes: int, rng: np.random.Generator) -> pl.DataFrame:
    """The rows so far of episodes that began at random times in the last `days`."""
    rows = []
    for episode, time in enumerate(rng.uniform(0, days, episodes)):
        state = next(iter(chain))
        while state is not None and time < days:
            rows.append((episode, time, state))
            wait, moves = chain.get(state, (0, {}))
            time += rng.exponential(wait)
            state = [*moves, None][bisect_left([*accumulate(moves.values())], rng.random())]
    frame = pl.DataFrame(rows, ["episode", "time", "state"], orient="row").sort("time")
    return frame.with_columns(time=datetime(2025, 1, 1) + pl.duration(seconds=(pl.col("time") * 86_400).cast(int)))


def truth(chain: dict, goal: str, timed: bool) -> dict[str, float]:
    steps = np.array([[moves.get(state, 0) for state in chain] for _, moves in chain.values()])
    earned = [wait if timed else moves.get(goal, 0) for wait, moves in chain.values()]
    return dict(zip(chain, np.linalg.solve(np.eye(len(chain)) - steps, earned), strict=True))


def row(name: str, chain: dict, days: int, runs: int, **option: str) -> str:
    """The share of all states' intervals that hold the truth, and the first state's value by three routes."""
    true = truth(chain, *option.values(), timed="time_until" in option)
    first, rng, results = next(iter(chain)), np.random.default_rng(days), []
    for _ in range(runs):
        log = exported(chain, days, 2_000, rng)
        estimate, naive = ft.fit(log, **option), ft.fit(log, "mc", abandon_after=0, **option)
        held = [low is not None and low <= true[state] <= high for state, _, low, high, *_ in estimate.table.rows()]
        unfinished = estimate.values.unfinished_episodes / estimate.values.total_episodes
        results.append((unfinished, np.mean(held), estimate[first], naive[first]))
    unfinished, held, value, naive = np.nanmean(np.array(results, float), axis=0)
    return f"| {name}, {days} days | {unfinished:.0%} | {held:.1%} | {true[first]:.3g} | {value:.3g} | {naive:.3g} |"


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 600
    print("| Log | Unfinished | Intervals that hold the truth | True value | Mean estimate | If all had ended |")
    print("|---|--:|--:|--:|--:|--:|")
    for days in (45, 90):
        print(row("Funnel", FUNNEL, days, runs, reaches="paid"), flush=True)
    for days in (30, 60):
        print(row("Tickets", TICKETS, days, runs, time_until="closed"), flush=True)
