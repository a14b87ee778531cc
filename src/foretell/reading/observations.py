"""What an agent observed and earned, as episodes."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from foretell.episodes.episodes import Episodes
from foretell.episodes.labels import Labels
from foretell.errors import InputError

StateOf = Callable[[Any], Hashable]

_STATE_COLUMNS = 32


@dataclass
class Trajectory:
    """One episode. If it was cut short, its last observation is where it stood, and has no reward."""

    observations: list[Any] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)

    @property
    def finished(self) -> bool:
        return len(self.observations) == len(self.rewards)


def as_episodes(trajectories: list[Trajectory], source: str, state: StateOf | None) -> Episodes:
    """A few whole numbers or texts make a state, as does whatever `state` returns. Anything else makes features."""
    observations = [observation for each in trajectories for observation in each.observations]
    rewards = [reward for each in trajectories for reward in each.rewards + [0.0] * (not each.finished)]
    rest = rewards, [len(each.observations) for each in trajectories], [each.finished for each in trajectories]
    if state is not None or not observations:
        log = Episodes.from_arrays(list(map(state or str, observations)), *rest)
    else:
        frame = pl.DataFrame(list(_columns("observation", observations)))
        log = Episodes.from_arrays(np.zeros(frame.height, np.int32), *rest)
        if frame.width > _STATE_COLUMNS or any(dtype.is_float() for dtype in frame.dtypes):
            log = replace(log, features=frame.with_columns(pl.exclude(pl.String).cast(pl.Float64)))
        else:
            log = _with_states(log, frame.rename({"observation": "state"}, strict=False))
    return replace(log, origin=replace(log.origin, sources=(source,)))


def _with_states(log: Episodes, frame: pl.DataFrame) -> Episodes:
    ranks = frame.select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy()
    _, first = np.unique(ranks, return_index=True)
    return replace(log, labels=Labels(frame[first]), states=ranks.astype(np.int32) - np.int32(1))


def _columns(name: str, observations: list[Any]) -> Iterator[pl.Series]:
    """One column for each number or text in an observation, however it is nested."""
    first = observations[0]
    if isinstance(first, Mapping):
        for key in first:
            yield from _columns(
                str(key) if name == "observation" else f"{name}_{key}", [each[key] for each in observations]
            )
    elif isinstance(first, tuple):
        for place, parts in enumerate(zip(*observations, strict=True)):
            yield from _columns(f"{name}_{place}", list(parts))
    else:
        table = _stacked(observations)
        if table.ndim == 1:
            yield pl.Series(name, table)
        else:
            yield from (pl.Series(f"{name}_{k}", column) for k, column in enumerate(table.reshape(len(table), -1).T))


def _stacked(observations: list[Any]) -> np.ndarray:
    try:
        if (table := np.array(observations)).dtype.kind in "biufU":
            return table
    except ValueError:
        pass
    raise InputError(
        "The observations are not arrays of one shape. Pass state=, a function that names each one's state."
    )
