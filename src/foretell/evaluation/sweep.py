"""A grid of settings, each tried on the same runs of a task whose values are known."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from foretell.arguments import several, whole_number
from foretell.episodes.episodes import Episodes
from foretell.errors import InputError
from foretell.evaluation.curves import Runs
from foretell.kernels.compiling import Floats, Offsets
from foretell.kernels.lanes import td_errors
from foretell.kernels.threads import cores, in_threads
from foretell.methods.catalogue import checked_settings, method_named
from foretell.methods.method import Settings
from foretell.methods.ordered import rule_for
from foretell.methods.tabular.traced import TracedRule
from foretell.tasks.checks import Seed, generator
from foretell.tasks.task import Task

_BLOCK = 1 << 22
"""About how many rows, or states, the runs that are learnt at once may have in all."""
_LANES = 32
"""How many step sizes are learnt at once. It is fixed, so that rounding does not depend on how the work is shared."""


def sweep(
    task: Task,
    method: str = "td",
    *,
    episodes: int = 10,
    runs: int = 100,
    seed: Seed = 0,
    discount: float = 1.0,
    threads: int | None = None,
    client: Any = None,
    **options: Any,
) -> pl.DataFrame:
    """The error of a method under each combination of its options, such as `alpha=[...]` and `lambda_=[...]`.

    The table has a column per option, then `rmse` (over the states, averaged over the episodes and the runs) with its
    `std_error`, and `final_rmse` (after the last episode) with its `final_std_error`. An error that overflows is
    infinite. The result depends on `seed`, and not on `threads` or on `client`, a Dask client to run on.
    """
    if not isinstance(task, Task):
        raise InputError(f"sweep needs a task from ft.tasks, whose values are known, not {type(task).__name__}.")
    method = method_named(method).name
    axes = {name: _axis(name, given) for name, given in options.items() if given is not None}
    grid = [
        checked_settings(method, discount, dict(zip(axes, point, strict=True))) for point in product(*axes.values())
    ]
    for settings in grid:
        rule_for(method, settings)
    episodes, runs = whole_number("episodes", episodes, 1, 10**8), whole_number("runs", runs, 1, 10**8)
    workers = cores() if threads is None else whole_number("threads", threads, 1, 4096)
    if client is not None:
        workers = max(1, sum(client.nthreads().values()))
    parts = blocks(task, episodes, runs, seed)
    shares = _shares(grid, math.ceil(workers / len(parts)))
    jobs = [_Job(method, [grid[k] for k in share], episodes, *part) for share in shares for part in parts]
    done = iter(_run(jobs, (task, task.values_at(grid[0].discount)), workers, client))
    errors = np.empty((len(grid), 2, runs))
    for share in shares:
        errors[share] = np.concatenate([next(done) for _ in parts], axis=-1)
    return _table(axes, grid, errors)


def _shares(grid: list[Settings], count: int) -> list[Offsets]:
    """The settings' indices in so many shares. Those that differ only in α stay together, to share lanes."""
    order = np.argsort([repr({**settings.options, "alpha": None}) for settings in grid], kind="stable")
    return np.array_split(order, min(count, len(grid)))


@dataclass(frozen=True)
class _Job:
    """Some of the settings on one block of runs."""

    method: str
    grid: list[Settings]
    episodes: int
    runs: int
    seed: int


def _errors(job: _Job, problem: tuple[Task, Floats]) -> Floats:
    """errors[setting, 0 for the mean over episodes or 1 for the last, run]."""
    task, truth = problem
    errors = np.empty((len(job.grid), 2, job.runs))
    with np.errstate(all="ignore"):
        for setting, squares in _squared_errors(job, task.sample(job.runs * job.episodes, job.seed), truth):
            roots = np.sqrt(squares / len(truth))
            errors[setting] = roots.mean(axis=1), roots[:, -1]
    return np.where(np.isnan(errors), np.inf, errors)


def _squared_errors(job: _Job, log: Episodes, truth: Floats) -> Iterator[tuple[int, Floats]]:
    """Each setting's index, and its squared error summed over the states, by run and episode."""
    alike = defaultdict(list)
    runs = Runs.deal(log, job.runs)
    small = max(len(truth), len(log)) * _LANES <= 4 * _BLOCK
    for setting, settings in enumerate(job.grid):
        rule = rule_for(job.method, settings)
        if small and type(rule) is TracedRule and rule.step.decay == 0:
            alike[(rule.discount, rule.lambda_, rule.initial), rule.kind].append((setting, rule.step.alpha))
        else:
            curve = runs.follow(job.method, settings, list(range(1, job.episodes + 1)), rule.initial)
            yield setting, np.column_stack([((values - truth) ** 2).sum(axis=1) for values in curve])
    for shared, group in alike.items():
        for first in range(0, len(group), _LANES):
            chosen, alphas = zip(*group[first : first + _LANES], strict=True)
            lanes = np.resize(np.array(alphas), _LANES)
            squares = np.zeros((job.runs, job.episodes, _LANES))
            td_errors(log.states, log.rewards, log.offsets, truth, lanes, *shared, squares)
            yield from ((setting, squares[..., lane].copy()) for lane, setting in enumerate(chosen))


def _run(jobs: list[_Job], problem: tuple[Task, Floats], threads: int, client: Any) -> list[Floats]:
    if client is None:
        return in_threads(lambda job: _errors(job, problem), jobs, threads)
    (shared,) = client.scatter([problem], hash=False)
    return list(client.gather([client.submit(_errors, job, shared, pure=False) for job in jobs]))


def blocks(task: Task, episodes: int, runs: int, seed: Seed) -> list[tuple[int, int]]:
    """The number of runs and the seed of each block. They do not depend on who will do the work."""
    size = max(1, int(_BLOCK // max(episodes * max(task.visits.sum(), 8), len(task))))
    counts = [min(size, runs - first) for first in range(0, runs, size)]
    return list(zip(counts, generator(seed).integers(2**63, size=len(counts)).tolist(), strict=True))


def _axis(name: str, given: Any) -> list[Any]:
    points = several(given.tolist() if isinstance(given, np.ndarray) else given)
    if not points:
        raise InputError(f"{name} is an empty list, so there is nothing to try.")
    return points


def _table(axes: Iterable[str], grid: list[Settings], errors: Floats) -> pl.DataFrame:
    columns = [
        pl.Series(name.rstrip("_"), [settings.options.get(name) for settings in grid], strict=False) for name in axes
    ]
    runs = errors.shape[-1]
    with np.errstate(all="ignore"):
        means = errors.mean(axis=-1, keepdims=True)
        spreads = np.sqrt(((errors - means) ** 2).sum(axis=-1) / (runs - 1) / runs)
    for k, prefix in enumerate(("", "final_")):
        columns.append(pl.Series(f"{prefix}rmse", means[:, k, 0]))
        columns.append(pl.Series(f"{prefix}std_error", spreads[:, k], nan_to_null=True))
    return pl.DataFrame(columns)
