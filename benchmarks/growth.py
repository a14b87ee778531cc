"""How each feature's time grows, from Python and from the command line, on simulated logs.

Usage: python benchmarks/growth.py [TEXT IN THE ROW'S NAME]
"""

import gzip
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import foretell as ft

USUAL, SLOW_FORMAT = 1_000_000, 100_000


@cache
def frame(rows: int, states: int = 1_000, length: int = 20) -> pl.DataFrame:
    rng = np.random.default_rng(rows)
    episode, step = np.divmod(np.arange(rows), length)
    state = np.cumsum(rng.integers(0, 10, rows) * (1 + states // 7_000) ** 2 + 1) % min(states, rows // 10)
    columns = {"episode": episode, "step": step, "state": state, "arm": episode % 2, "x": state + rng.random(rows)}
    won = (step == length - 1) & (rng.random(rows) * state.max() < state)
    return pl.DataFrame(columns | {"y": rng.random(rows), "reward": won * 1.0}).with_columns(
        pl.format("user-{}", "episode").alias("episode"), pl.format("page {}", "state").alias("state")
    )


def write_xes(log: pl.DataFrame, path: str) -> None:
    event = '<event><string key="concept:name" value="{}"/><float key="reward" value="{}"/></event>'
    events = log.group_by("episode", maintain_order=True).agg(pl.format(event, "state", "reward").str.join(""))
    traces = "\n".join(f'<trace><string key="concept:name" value="{a}"/>{b}</trace>' for a, b in events.rows())
    Path(path).write_bytes(gzip.compress(f'<log xes.version="1.0">{traces}</log>'.encode(), 1))


WRITERS: dict[str, Callable[[int, str], object]] = {
    "log.parquet": lambda rows, path: frame(rows).write_parquet(path),
    "log.csv": lambda rows, path: frame(rows).write_csv(path),
    "log.xlsx": lambda rows, path: frame(rows).select("episode", "state", "reward").write_excel(path),
    "log.xes.gz": lambda rows, path: write_xes(frame(rows), path),
    "shuffled.parquet": lambda rows, path: frame(rows).sample(fraction=1, shuffle=True, seed=0).write_parquet(path),
    "wide.parquet": lambda rows, path: frame(rows, states=rows // 10).write_parquet(path),
    "long.parquet": lambda rows, path: frame(rows, length=rows).write_parquet(path),
    "new.parquet": lambda rows, path: frame(rows)[rows // 2 :].write_parquet(path),
    "few.parquet": lambda rows, path: frame(rows).slice(rows // 2, 100).write_parquet(path),
    "old.model": lambda rows, path: ft.fit(frame(rows)[: rows // 2]).save(path),
}


def fit(name: str, path: str, usual: int = USUAL, **options: object) -> tuple:
    lists = {key: value if isinstance(value, list) else [value] for key, value in options.items()}
    flags = " ".join(f"--{key.rstrip('_')} {value}" for key, values in lists.items() for value in values)
    return name, usual, lambda: ft.fit(path, **options).table, f"fit {path} {flags} -o out.parquet"


# Name, usual number of rows, the Python call, and the command.
WORK = [
    fit("`fit`, Parquet", "log.parquet"),
    fit("`fit`, CSV", "log.csv"),
    fit("`fit`, Excel", "log.xlsx", SLOW_FORMAT),
    fit("`fit`, XES", "log.xes.gz", SLOW_FORMAT),
    ("`fit`, pandas", USUAL, lambda: ft.fit(as_pandas(Path("log.parquet").resolve())).table, None),
    fit("shuffled rows", "shuffled.parquet"),
    fit("a state per ten rows", "wide.parquet"),
    fit("one episode", "long.parquet"),
    fit("`--history 1`", "log.parquet", history=1),
    fit("`--by`", "log.parquet", by="arm"),
    fit("`--feature`, two numbers", "log.parquet", SLOW_FORMAT, feature=["x", "y"]),
    fit("`tdc-plus`", "log.parquet", method="tdc-plus"),
    fit("`true-online`", "log.parquet", method="true-online", alpha=0.05, lambda_=0.9),
    fit("`lstd`, λ = 0.5", "log.parquet", method="lstd", lambda_=0.5),
    ("`compare`", USUAL, lambda: ft.compare("log.parquet"), "compare log.parquet"),
    ("`--report`", USUAL, lambda: ft.fit("log.parquet").report("out.html"), "fit log.parquet --report out.html"),
    ("`--save`", USUAL, lambda: ft.fit("log.parquet").save("out.model"), "fit log.parquet --save out.model"),
    (
        "`predict`",
        USUAL,
        lambda: ft.load("old.model").predict("log.parquet"),
        "predict old.model log.parquet -o out.parquet",
    ),
    (
        "`update`",
        USUAL,
        lambda: ft.load("old.model").update("new.parquet").save("out.model"),
        "update old.model new.parquet --save out.model",
    ),
    (
        "`update` with 100 rows",
        USUAL,
        lambda: ft.load("old.model").update("few.parquet").save("out.model"),
        "update old.model few.parquet --save out.model",
    ),
]


@cache
def as_pandas(path: Path) -> object:
    return pl.read_parquet(path).to_pandas()


def seconds(call: Callable[[], object]) -> float:
    """The better of two runs, or a single one that is too long for a warm-up to matter."""
    times: list[float] = []
    while len(times) < 2 and sum(times) < 4:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def cell(folder: Path, rows: int, call: Callable[[], object], command: str | None) -> str:
    (folder := folder / str(rows)).mkdir(exist_ok=True)
    with chdir(folder):
        for name, write in WRITERS.items():
            if name in (command or "log.parquet").split() and not Path(name).exists():
                write(rows, name)
        line = [str(Path(sys.executable).with_name("foretell")), *(command or "").split()]
        shell = f"{seconds(lambda: subprocess.run(line, check=True, capture_output=True)):.1f}" if command else "–"
        return f"{seconds(call):.2f} / {shell}"


if __name__ == "__main__":
    print("| Work | Usual rows | 1,000 rows | Usual | Ten times |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, usual, call, command in WORK:
            if "".join(sys.argv[1:]) in name:
                cells = [cell(Path(scratch), rows, call, command) for rows in (1_000, usual, 10 * usual)]
                print(f"| {name} | {usual:,} | {' | '.join(cells)} |", flush=True)
