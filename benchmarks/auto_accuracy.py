"""The tables of docs/auto.md: how `auto` does on simulated logs. Usage: python benchmarks/auto_accuracy.py [RUNS]"""

import os
import sys
from collections import Counter
from itertools import product
from multiprocessing import get_context

import numpy as np
from hidden_history import MERGED, TASKS, trial

import foretell as ft


def scored(name: str, merged: str, episodes: int, cut: bool, runs: int) -> Counter:
    """Sums over runs. Errors are weighted by expected visits; intervals count in states seen in 10 episodes or more."""
    sums = Counter()
    for seed in range(runs):
        log, truth, visits = trial(name, merged, episodes, seed, cut)
        auto, mc = ft.fit(log).values, ft.fit(log, "mc").values
        values = {"auto": auto.value, "mc": mc.value, "ce": auto.columns["ce"]}
        if cut:
            ended = ft.Episodes.from_arrays(log.states, log.rewards * _is_visit(log), log.lengths)
            values["dropped"] = ft.fit(log.take(log.finished), "mc", intervals=False).values.value
            values["ended"] = ft.fit(ended, "mc", intervals=False).values.value
        known = np.isfinite(list(values.values())).all(axis=0)
        for method, value in values.items():
            sums[method] += np.average((value - truth)[known] ** 2, weights=visits[known])
            sums[f"{method} bias"] += np.average((value - truth)[known], weights=visits[known])
        sums["size"] += np.average(np.abs(truth), weights=visits)
        common = np.isfinite(auto.value + mc.value) & (auto.episodes >= 10)
        low, high, _ = auto.intervals
        sums["states"] += common.sum()
        sums["covered"] += ((low - 1e-9 <= truth) & (truth <= high + 1e-9))[common].sum()
        sums["width"] += (high - low)[common].sum()
        sums["mc width"] += (mc.intervals.high - mc.intervals.low)[common].sum()
        sums["flagged"] += auto.columns["history_matters"].any() / runs
    return sums


def _is_visit(log: ft.Episodes) -> np.ndarray:
    visit = np.ones(len(log.states))
    visit[log.offsets[1:][~log.finished] - 1] = 0
    return visit


def figures(sums: Counter) -> tuple[float, float, float, float]:
    error = sums["auto"] / min(sums["mc"], sums["ce"])
    return error, sums["covered"] / sums["states"], sums["width"] / sums["mc width"], sums["flagged"]


def overall(title: str, cases: list[Counter]) -> str:
    error, cover, width, flagged = np.array([figures(sums) for sums in cases]).T
    return (
        f"| {title} | {len(cases)} | {np.exp(np.log(error).mean()):.2f} | {error.max():.2f} | {cover.mean():.1%} "
        f"| {cover.min():.1%} | {width.mean():.2f} | {flagged.mean():.1%} |"
    )


def main(runs: int) -> None:
    keys = list(product(TASKS, MERGED, (100, 1000), (False, True)))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with get_context("spawn").Pool() as pool:
        cases = dict(zip(keys, pool.starmap(scored, [(*key, runs) for key in keys], chunksize=1), strict=True))

    print("| Logs | Cases | Error, geometric mean | Error, worst | Coverage | Coverage, worst | Width | Any flag |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    kinds = {"All": set(MERGED), "Markov": {"none"}, "Merged": set(MERGED) - {"none"}}
    for cut, (kind, merged) in product((False, True), kinds.items()):
        chosen = [sums for key, sums in cases.items() if key[1] in merged and key[3] == cut]
        print(overall(kind + ", a third cut off" * cut, chosen))

    print("\n| Task | Merged | Episodes | `mc` | `ce` | `auto` | Coverage | Width |\n|---|---|--:|--:|--:|--:|--:|--:|")
    for (name, merged, episodes, cut), sums in cases.items():
        if not cut:
            errors = " | ".join(f"{sums[each] / min(sums['mc'], sums['ce']):,.2f}" for each in ("mc", "ce", "auto"))
            _, cover, width, _ = figures(sums)
            print(f"| {name} | {merged} | {episodes:,} | {errors} | {cover:.1%} | {width:.2f} |")

    print("\n| Task | Merged | `auto` | Dropping | Counting as ended | `auto`'s coverage |\n|---|---|--:|--:|--:|--:|")
    for (name, merged, episodes, cut), sums in cases.items():
        if cut and episodes == 1000 and merged != "none":
            biases = " | ".join(
                f"{sums[f'{each} bias'] / sums['size']:+.1%} / {np.sqrt(sums[each] * runs) / sums['size']:.1%}"
                for each in ("auto", "dropped", "ended")
            )
            print(f"| {name} | {merged} | {biases} | {figures(sums)[1]:.0%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
