"""From a file of 10 million simulated rows, with text ids and 1,000 text states, to values."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from race import Race
from scipy.sparse import csr_array

import foretell as ft

STATES, EPISODES, MEAN_LENGTH = 1_000, 500_000, 20
NAMES = [f"page_{number:03}" for number in range(STATES)]
COLUMNS = ["episode", "state", "reward"]


def simulated() -> pl.DataFrame:
    """In episode order. Each state has ten successors, and about 25,000 episodes are under way at any `time`."""
    rng = np.random.default_rng(0)
    lengths = rng.geometric(1 / MEAN_LENGTH, EPISODES)
    starts = np.cumsum(lengths) - lengths
    episode = np.arange(EPISODES).repeat(lengths)
    step = np.arange(len(episode)) - starts[episode]
    successors, state = rng.integers(0, STATES, (STATES, 10)), rng.integers(0, STATES, len(step))
    for at in range(1, lengths.max()):
        rows = starts[lengths > at] + at
        state[rows] = successors[state[rows - 1], rng.integers(0, 10, len(rows))]
    reward, lasts = np.zeros(len(step)), starts + lengths - 1
    reward[lasts] = rng.random(EPISODES) < state[lasts] / STATES
    ids = pl.Series([f"user-{number:012x}" for number in rng.choice(2**48, EPISODES, replace=False)])
    columns = {"episode": ids[episode], "step": step, "state": pl.Series(NAMES)[state], "reward": reward}
    return pl.DataFrame(columns | {"time": episode + 1_250 * step})


def solved(source: np.ndarray, target: np.ndarray, count: np.ndarray, reward: np.ndarray) -> np.ndarray:
    """Values from counts of steps, where a target of STATES is an ending."""
    counts = csr_array((count.astype(float), (source, target)), (STATES, STATES + 1)).toarray()
    return np.linalg.solve(np.diag(counts.sum(axis=1)) - counts[:, :-1], np.bincount(source, reward, STATES))


def with_polars(path: Path, interleaved: bool, engine: str) -> np.ndarray:
    """It trusts the file's order, so it does not read `step`."""
    log = pl.scan_parquet(path) if path.suffix == ".parquet" else pl.scan_csv(path)
    log = log.with_columns(pl.col("state").cast(pl.Categorical))
    following = pl.col("state").shift(-1)
    same = pl.col("episode") == pl.col("episode").shift(-1)
    steps = log.with_columns(next=following.over("episode") if interleaved else pl.when(same).then(following))
    sums = steps.group_by("state", "next").agg(pl.len(), pl.col("reward").sum()).collect(engine=engine)
    codes = pl.col("state", "next").cast(pl.String).cast(pl.Enum(NAMES)).to_physical().fill_null(STATES)
    return solved(*(column.to_numpy() for column in sums.with_columns(codes)))


def with_pandas(path: Path) -> np.ndarray:
    if path.suffix == ".parquet":
        log = pd.read_parquet(path, columns=COLUMNS, read_dictionary=["state"])
    else:
        log = pd.read_csv(path, usecols=COLUMNS, engine="pyarrow", dtype={"state": "category"})
    state = log["state"].cat.set_categories(NAMES).cat.codes
    following = state.groupby(log["episode"], sort=False).shift(-1, fill_value=STATES)
    return solved(state.to_numpy(), following.to_numpy(), np.ones(len(log)), log["reward"].to_numpy())


def with_foretell(path: Path, **options: object) -> np.ndarray:
    return ft.fit(path, **options).table["value"].to_numpy()


def races() -> Iterator[Race]:
    log = simulated()
    with tempfile.TemporaryDirectory() as folder:
        for interleaved, suffix, target in [
            (False, "parquet", 2),
            (True, "parquet", 3),
            (True, "csv", 2),
            (False, "csv", 1.2),
        ]:
            path = Path(folder, f"log.{suffix}")
            rows = (log.sort("time", maintain_order=True) if interleaved else log).drop("time")
            (rows.write_csv if suffix == "csv" else rows.write_parquet)(path)
            del rows
            peers = {
                f"Polars, {engine}": partial(with_polars, path, interleaved, engine)
                for engine in ("streaming", "in-memory")
            }
            if interleaved:
                peers["pandas"] = partial(with_pandas, path)
            name = (
                f"10M rows, {'CSV' if suffix == 'csv' else 'Parquet'}, {'interleaved' if interleaved else 'in order'}"
            )
            yield Race(f"{name}: `ce`", target, partial(with_foretell, path, method="ce", intervals=False), peers, 1e-9)
            yield Race(
                f"{name}: `auto` with intervals", 2 if interleaved else 1, partial(with_foretell, path), peers, None
            )
