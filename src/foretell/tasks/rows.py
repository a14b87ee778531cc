"""A sample as the rows of a log, and the words that go with it."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from foretell import progress
from foretell.tasks.checks import Seed, generator
from foretell.tasks.task import Task
from foretell.wording import counted, quoted

ENDINGS_NAMED = 6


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


def sample_summary(task: Task, episodes: int) -> str:
    """Says where episodes end, since a misspelt state or a rounded row in a file makes an ending unasked."""
    last = np.unique(task.moves.sources[task.moves.targets == len(task)])
    named = ", ".join(map(quoted, task.labels.take(last[:ENDINGS_NAMED]).keys))
    others = f" and {len(last) - ENDINGS_NAMED:,} more" if len(last) > ENDINGS_NAMED else ""
    what = f"{counted(episodes, 'episode')} ({task.name}, {counted(len(task), 'state')})"
    summary = f"Simulated {what}. Episodes can end in {named}{others}."
    if task.moves.rewards.any():
        return summary
    return f"{summary}\nEvery reward is 0. Say what is earned with --outcome STATE=1 or --reward."
