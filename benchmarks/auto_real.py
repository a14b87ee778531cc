"""How `auto` does on samples of five public logs. Usage: python benchmarks/auto_real.py FOLDER [RUNS]"""

import sys
from pathlib import Path

import numpy as np

import foretell as ft
from foretell.evaluation.folds import returns_of

LOGS = {
    "baseball-2015": {
        "episode": ["game_id", "inn_ct", "bat_home_id"],
        "order": "event_id",
        "state": ["bases", "outs_ct"],
        "reward": "runs",
    },
    "soccer": {"episode": "possession_id", "state": ["x", "y"], "bin": {"x": 16, "y": 12}, "reward": "goal"},
    "credit": {"episode": "ID", "order": "month", "state": "pay_status", "outcome": "default.payment.next.month"},
    "fines": {"episode": "case_id", "state": "activity", "reaches": "Send for Credit Collection", "abandon_after": 0},
    "sepsis": {
        "episode": "Case ID",
        "state": "Activity",
        "order": "Complete Timestamp",
        "reaches": "Return ER",
        "abandon_after": 0,
    },
}


def row(name: str, log: ft.Episodes, size: int, runs: int) -> str:
    """Train on `size` episodes and score on all the others. Coverage is of the whole log's `mc` values."""
    whole, returns = ft.fit(log, "mc").values.value, returns_of(log, 1.0)
    errors, covered = np.zeros(3), []
    for seed in range(runs):
        chosen = np.random.default_rng(seed).permutation(len(log)) < size
        held, fit = np.repeat(~chosen, log.lengths), ft.fit(log.take(chosen)).values
        values = np.nan_to_num([fit.columns["mc"], fit.columns["ce"], fit.value], nan=returns[~held].mean())
        errors += np.mean((values[:, log.states[held]] - returns[held]) ** 2, axis=1)
        covered.extend(((fit.intervals.low <= whole) & (whole <= fit.intervals.high))[np.isfinite(fit.value)])
    excess = " | ".join(f"{each:+z.2%}" for each in errors / errors[:2].min() - 1)
    return f"| {name} | {size:,} | {excess} | {np.mean(covered):.1%} |"


if __name__ == "__main__":
    print("| Log | Episodes | `mc` | `ce` | `auto` | Coverage |\n|---|--:|--:|--:|--:|--:|")
    for name, options in LOGS.items():
        log = ft.read(Path(sys.argv[1], f"{name}.csv.gz"), **options)
        for size in (200, 1000):
            if 2 * size <= len(log):
                print(row(name, log, size, int(sys.argv[2]) if len(sys.argv) > 2 else 200), flush=True)
