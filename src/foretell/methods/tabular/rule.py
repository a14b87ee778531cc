"""What every tabular learning rule offers, on states that are numbered from 0."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from math import isnan
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from foretell.episodes.labels import Labels
from foretell.kernels.compiling import Flags, Floats
from foretell.methods.tabular.rows import EpisodeRows
from foretell.methods.values import Values

Array = TypeVar("Array", bound=NDArray[Any])


class Rule(ABC):
    """A method's state and update. It takes the discount, and the method's options as keyword-only arguments."""

    ordered: ClassVar[bool] = True
    """Whether the order of the episodes matters."""
    acyclic: ClassVar[bool] = False
    """Whether an episode must not visit a state twice."""
    saved: ClassVar[tuple[str, ...]] = ()
    """The attributes that learning changes."""

    separable = True
    """Whether episodes that share no state leave one another alone, so that many runs can be learnt as one."""
    initial = 0.0
    peak = 0.0
    """The size of the largest value or error so far, for a rule that can diverge."""
    remedy = "a smaller alpha or lambda"
    """What to try if it does."""

    def __init__(self, discount: float) -> None:
        self.discount = discount
        self.size = 0

    def reserve(self, size: int) -> None:
        """Make room for so many states."""
        self.size = size

    @abstractmethod
    def learn(self, rows: EpisodeRows) -> None:
        """Learn from whole episodes."""

    @abstractmethod
    def values(self) -> Floats:
        """The value of each state, or NaN. A rule that has diverged has no meaningful ones."""

    @abstractmethod
    def value(self, state: int) -> float | None:
        """The same for one state, with None for NaN."""

    def null(self) -> Flags:
        """Which states have no value for want of data."""
        return np.isnan(self.values())

    def describe(self, counted: Values, ending: Flags) -> Values:
        """The result, from one that holds only the counts. `ending` says which states may reach an ending."""
        value = np.where(ending, self.values(), np.nan)
        null = np.count_nonzero(np.isnan(value) if counted.absent is None else np.isnan(value) & ~counted.absent)
        note = (
            f"States with no value, since no episode was followed from them to an ending: {null:,}. Unfinished "
            "episodes that stop in them go on with the initial value; tdc-plus and ce cut them back instead."
        )
        return replace(counted, value=value, notes=(note,) if null else ())

    def snapshot(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.saved}

    def resume(self, tree: dict[str, Any]) -> None:
        """Take up a snapshot, once there is room for its states."""
        for name in self.saved:
            setattr(self, name, restored(getattr(self, name), tree[name], self.size))

    def check(self, rows: EpisodeRows, labels: Labels) -> None:  # noqa: B027
        """Refuse episodes that the rule cannot learn from."""


class TableRule(Rule):
    """A rule with a row of numbers per state, of which the first two are its value and its visits."""

    saved: ClassVar[tuple[str, ...]] = ("table", "peak")

    def __init__(self, discount: float, blank: list[float]) -> None:
        super().__init__(discount)
        self.initial = blank[0]
        self.blank = blank
        self.table = np.zeros((0, len(blank)))

    def reserve(self, size: int) -> None:
        super().reserve(size)
        self.table = with_room(self.table, size, self.blank)

    def values(self) -> Floats:
        return np.where(self.null(), np.nan, self.table[: self.size, 0])

    def value(self, state: int) -> float | None:
        return self.table.item(state, 0) if self.table.item(state, 1) else None

    def null(self) -> Flags:
        return np.asarray(self.table[: self.size, 1] == 0)


class SolvedRule(Rule):
    """A rule that gathers episodes in any order, and solves for the values when they are asked for."""

    ordered = False

    def __init__(self, discount: float) -> None:
        super().__init__(discount)
        self.labels: Callable[[], Labels] = lambda: Labels.numbered(self.size)
        self._solution: Floats | None = None

    def learn(self, rows: EpisodeRows) -> None:
        self._solution = None
        self._keep(rows)

    def values(self) -> Floats:
        return self._solved().copy()

    def value(self, state: int) -> float | None:
        value = self._solved().item(state)
        return None if isnan(value) else value

    def _solved(self) -> Floats:
        if self._solution is None:
            self._solution = self._solve()
        if len(self._solution) < self.size:
            self._solution = np.append(self._solution, np.full(self.size - len(self._solution), np.nan))
        return self._solution

    @abstractmethod
    def _keep(self, rows: EpisodeRows) -> None:
        """Keep what the solve will need of these episodes."""

    @abstractmethod
    def _solve(self) -> Floats:
        """The values, with NaN for null; none at all before the first episode."""


def with_room(array: Array, size: int, blank: Any = 0) -> Array:
    """`array`, or a copy with blank rows added. It at least doubles, so that growth costs a constant per row."""
    if size <= len(array):
        return array
    grown: Any = np.zeros((max(size, 2 * len(array)), *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    if np.any(blank):
        grown[len(array) :] = blank
    return grown  # type: ignore[no-any-return]


def restored(fresh: Any, saved: Any, size: int) -> Any:
    """`saved` in the form of `fresh`. Kernels index unchecked, so an array must have a row for each of `size`."""
    if not isinstance(fresh, np.ndarray):
        return type(fresh)(saved)
    rows = np.array(saved[:size], fresh.dtype, order="C")
    if rows.shape != (size, *fresh.shape[1:]):
        raise ValueError(f"an array has shape {rows.shape}")
    return rows
