"""One episode's value, row by row."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from foretell.display.numbers import Digits
from foretell.display.view import View
from foretell.episodes.episodes import Episodes
from foretell.episodes.labels import Labels
from foretell.errors import InputError
from foretell.kernels.compiling import Floats
from foretell.wording import quoted

_READABLE_ROWS = 12
_CANDIDATES = 2000


@dataclass(frozen=True)
class Journey:
    names: list[str]
    values: Floats
    low: Floats
    high: Floats
    remarks: list[str]
    """What was earned on leaving each row, in words; nothing where there is an outcome."""
    outcome: float | None
    """How the episode ended, where nothing was earned before that and the values all foretell this number."""


def journey_of(view: View, log: Episodes, which: Hashable = None) -> Journey:
    """The episode with the id `which`, or else one that makes a good example."""
    number = _example(log) if which is None else Labels(log.id_frame).find(which)
    if number is None:
        first = Labels(log.id_frame.head(1)).keys[0]
        raise InputError(f"The log has no episode {quoted(which)}. Give an id, such as {first!r}.")
    rows = slice(log.offsets[number], log.offsets[number + 1])
    rewards, finished = log.rewards[rows].copy(), bool(log.finished[number])
    rewards[-1] *= finished
    outcome = float(rewards[-1]) if finished and not (rewards[:-1].any() or view.is_time) else None
    verb, digits = "waits" if view.is_time else "earns", Digits.plain(rewards)
    remarks = [f"then {verb} {digits(reward)}" if reward and outcome is None else "" for reward in rewards]
    return Journey(*_valued(view, log, rows), remarks, outcome)


def _valued(view: View, log: Episodes, rows: slice) -> tuple[list[str], Floats, Floats, Floats]:
    """The name, the value and the interval of each row."""
    if view.values.model and log.features is not None:
        values = view.values.model.predict(log.features[rows])
        unknown = np.full(len(values), np.nan)
        return [f"row {row + 1}" for row in range(len(values))], values, unknown, unknown
    labels = log.labels.take(log.states[rows])
    if view.values.model or labels.frame.width != view.values.labels.frame.width:
        raise InputError("This log's states have other columns than those fitted. Read it with the same options.")
    states = view.values.labels.locate(labels)
    values, low, high = (np.where(states < 0, np.nan, array[states]) for array in (view.value, view.low, view.high))
    return view.describe(labels.frame[:, -view.states.width :]), values, low, high


def _example(log: Episodes) -> int:
    """Among the first episodes, a finished one of a readable length that earns something and sees many states."""

    def merit(number: int) -> tuple[bool, bool, bool, int, int]:
        rows = slice(log.offsets[number], log.offsets[number + 1])
        states = log.states[rows].tolist()
        readable = 2 < len(states) <= _READABLE_ROWS
        return readable, bool(log.finished[number]), bool(log.rewards[rows].any()), len(set(states)), -len(states)

    return max(range(min(len(log), _CANDIDATES)), key=merit)
