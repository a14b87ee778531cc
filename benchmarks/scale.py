"""Time and peak memory of `foretell fit` on simulated logs that do not fit in memory.

python benchmarks/scale.py FOLDER [--rows 20 200] [--orders episode time shuffled] [--workers 2]

The logs have 1,000 text states and text ids, in episodes of 20 rows. They are written to FOLDER once and kept there.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STATES = 1000
LENGTH = 20
OPEN_AT_ONCE = 50_000
ROWS_PER_WRITE = 1_000_000
ORDERS = ("episode", "time", "shuffled")
COMMAND = Path(sys.executable).with_name("foretell")


def write_log(path: Path, rows: int, order: str) -> None:
    """The same episodes in any of three orders. A row's cells depend on its number alone, so memory stays flat."""
    import numpy as np
    import polars as pl
    import pyarrow.parquet as pq

    def part(start: int) -> pl.DataFrame:
        line = np.arange(start, min(start + ROWS_PER_WRITE, rows))
        if order == "time":
            wave, inside = np.divmod(line, OPEN_AT_ONCE * LENGTH)
            line = (wave * OPEN_AT_ONCE + inside % OPEN_AT_ONCE) * LENGTH + inside // OPEN_AT_ONCE
        elif order == "shuffled":
            line = line * 2_654_435_761 % rows  # a prime multiplier makes this a permutation
        row = pl.col("row")
        state = row.hash(1) % STATES
        return pl.DataFrame({"row": line}).select(
            episode=pl.format("user{}", row // LENGTH),
            step=row % LENGTH,
            state=pl.format("state{}", state),
            reward=(row.hash(2) % (10 * STATES) < state).cast(pl.Float64),
        )

    draft = path.with_suffix(".part")
    with pq.ParquetWriter(draft, part(0).to_arrow().schema, compression="zstd") as writer:
        for start in range(0, rows, ROWS_PER_WRITE):
            writer.write_table(part(start).to_arrow(), row_group_size=250_000)
    draft.replace(path)


def measure(path: Path, *options: str) -> str:
    """Cells for wall time, CPU time, peak resident memory and temporary disk of one `fit`."""
    with tempfile.TemporaryDirectory() as folder:
        command = [COMMAND, "fit", path, "-o", Path(folder, "values.csv"), *options]
        started, spilled = time.perf_counter(), 0
        process = subprocess.Popen(command, env=os.environ | {"TMPDIR": folder}, stderr=subprocess.DEVNULL)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            spilled = max(spilled, _open_bytes(process.pid, folder))
            time.sleep(0.05)
        seconds = time.perf_counter() - started
    _, status, usage = ended
    if status:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}")
    return (
        f"{seconds:.1f} | {usage.ru_utime + usage.ru_stime:.1f} | {usage.ru_maxrss / 2**20:.2f} | {spilled / 2**30:.2f}"
    )


def _open_bytes(pid: int, folder: str) -> int:
    """Temporary files have no name, so they are found among the process's open files (Linux)."""
    try:
        return sum(file.stat().st_size for file in Path(f"/proc/{pid}/fd").iterdir() if folder in str(file.readlink()))
    except OSError:
        return 0


def on_cluster(path: Path, workers: int) -> str:
    """The same cells with a cluster on this machine. Memory and CPU are the client's alone."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        return measure(path, "--scheduler", cluster.scheduler_address)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[20, 200], help="in millions")
    parser.add_argument("--orders", nargs="+", default=ORDERS, choices=ORDERS)
    parser.add_argument("--workers", type=int, help="run on a cluster of this many local workers")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    print("| Order | Million rows | Seconds | CPU seconds | Peak memory, GiB | Temporary disk, GiB |")
    print("|---|--:|--:|--:|--:|--:|")
    for order in given.orders:
        for millions in given.rows:
            path = given.folder / f"{order}-{millions}m.parquet"
            if not path.exists():
                # In a process of its own, since a child's peak memory starts from its parent's.
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    pool.apply(write_log, (path, millions * 1_000_000, order))
            cells = on_cluster(path, given.workers) if given.workers else measure(path)
            print(f"| {order} | {millions} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
