"""How long fits to features take, on simulated data. Usage: python benchmarks/features.py [ROWS]"""

import sys
from dataclasses import replace

import numpy as np
import polars as pl
from race import timed

import foretell as ft

LENGTH = 10


def described(rows: int, numbers: int, levels: list[int]) -> ft.Episodes:
    """Numbers that wander, categories that are fixed for an episode, and an outcome that depends on all of them."""
    random, count = np.random.default_rng(0), rows // LENGTH
    walks = random.standard_normal((numbers, count, LENGTH)).cumsum(axis=2)
    codes = [random.integers(each, size=count) for each in levels]
    rewards = np.zeros((count, LENGTH))
    rewards[:, -1] = np.sin(walks[:, :, -1] / 3).sum(axis=0) + sum(map(np.sin, codes)) + random.normal(size=count) > 0
    columns = {f"x{k}": walk.ravel() for k, walk in enumerate(walks)}
    columns |= {f"c{k}": pl.Series(code.repeat(LENGTH)).cast(pl.String) for k, code in enumerate(codes)}
    log = ft.Episodes.from_arrays(np.zeros(rows, int), rewards.ravel(), np.full(count, LENGTH))
    return replace(log, features=pl.DataFrame(columns))


def calls(rows: int):
    for name, log in {
        "2 numbers": described(rows, 2, []),
        "7 numbers and 3 categories": described(rows, 7, [3, 10, 50]),
        "2 numbers and 1,000 levels": described(rows, 2, [1000]),
    }.items():
        yield f"fit, {name}", lambda log=log: ft.fit(log)
    yield "fit, 2 numbers, boosted", lambda log=described(rows, 2, []): ft.fit(log, model="boosted")  # noqa: B008


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 100_000
    for label, call in calls(size):
        print(f"{label}: {timed({label: call}, rounds=1)[label].seconds:.2f} s for {size:,} rows", flush=True)
