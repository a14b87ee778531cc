"""Runs are made a batch at a time, which bounds memory and keeps every core busy."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from foretell import progress
from foretell.kernels.compiling import Floats
from foretell.kernels.threads import cores, in_threads

Key = TypeVar("Key")


def over_runs(
    measure: Callable[[int, np.random.Generator], dict[Key, Floats]],
    runs: int,
    batch: int,
    random: np.random.Generator,
) -> dict[Key, Floats]:
    """`measure(runs, random)` over all runs. Each batch has its own stream, so the number of cores changes nothing."""
    sizes = [min(batch, runs - first) for first in range(0, runs, batch)]
    work = list(zip(sizes, random.spawn(len(sizes)), strict=True))
    parts: list[dict[Key, Floats]] = []
    for first in range(0, len(work), 4 * cores()):
        progress.report("Simulating", first, len(work))
        parts += in_threads(lambda job: measure(*job), work[first : first + 4 * cores()])
    return {key: np.concatenate([part[key] for part in parts], axis=-1) for key in parts[0]}
