"""One episode's value, row by row."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from foretell.display.view import View
from foretell.episodes.episodes import Episodes
from foretell.episodes.labels import Labels
from foretell.errors import InputError, quoted
from foretell.kernels.compiling import Floats

_READABLE_ROWS = 12
_CANDIDATES = 2000


@dataclass(frozen=True)
class Journey:
    names: list[str]
    values: Floats
    low: Floats
    high: Floats
    rewards: Floats
    """What was earned on leaving each row."""
    finished: bool

    @property
    def outcome(self) -> float | None:
        """How the episode ended, where nothing was earned before that and the values all foretell this number."""
        return float(self.rewards[-1]) if self.finished and not self.rewards[:-1].any() else None


def journey_of(view: View, log: Episodes, which: Hashable = None) -> Journey:
    """The episode with the id `which`, or else one that makes a good example."""
    number = _example(log) if which is None else Labels(log.id_frame).find(which)
    if number is None:
        first = Labels(log.id_frame.head(1)).keys[0]
        raise InputError(f"The log has no episode {quoted(which)}. Give an id, such as {first!r}.")
    rows = slice(log.offsets[number], log.offsets[number + 1])
    rewards, finished = log.rewards[rows].copy(), bool(log.finished[number])
    rewards[-1] *= finished
    if view.values.model and log.features is not None:
        values = view.values.model.predict(log.features[rows])
        unknown = np.full(len(values), np.nan)
        return Journey([f"row {row + 1}" for row in range(len(values))], values, unknown, unknown, rewards, finished)
    labels = log.labels.take(log.states[rows])
    if labels.frame.width != view.values.labels.frame.width:
        raise InputError(
            f"The log's states have the columns {labels.frame.columns}. Read it as the fitted log was read."
        )
    states = view.values.labels.locate(labels)
    values, low, high = (np.where(states < 0, np.nan, array[states]) for array in (view.value, view.low, view.high))
    return Journey(view.describe(labels.frame.drop(view.by or [], strict=False)), values, low, high, rewards, finished)


def _example(log: Episodes) -> int:
    """Among the first episodes, a finished one of a readable length that earns something and sees many states."""

    def merit(number: int) -> tuple[bool, bool, bool, int, int]:
        rows = slice(log.offsets[number], log.offsets[number + 1])
        states = log.states[rows].tolist()
        readable = 2 < len(states) <= _READABLE_ROWS
        return readable, bool(log.finished[number]), bool(log.rewards[rows].any()), len(set(states)), -len(states)

    return max(range(min(len(log), _CANDIDATES)), key=merit)
