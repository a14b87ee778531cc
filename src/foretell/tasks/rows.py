"""A sample as the rows of a log."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from foretell import progress
from foretell.tasks.checks import Seed, generator
from foretell.tasks.task import Task


def sample_rows(task: Task, episodes: int, seed: Seed) -> Iterator[pl.DataFrame]:
    """The episodes of `task.sample` as episode, step, state and reward, a block at a time in constant memory."""
    ended = steps_taken = 0
    for block in task.blocks(episodes, generator(seed).random):
        rows = len(block.states)
        lengths = np.diff(block.ends, prepend=0, append=rows)
        firsts = np.concatenate([[-steps_taken], block.ends])
        yield pl.DataFrame(
            {
                "episode": np.repeat(ended + np.arange(len(lengths)), lengths),
                "step": np.arange(rows) - np.repeat(firsts, lengths),
                "state": task.labels.frame.to_series().gather(block.states),
                "reward": block.rewards,
            }
        )
        ended += len(block.ends)
        steps_taken = rows - firsts[-1]
        progress.report("Simulating", ended, episodes)
