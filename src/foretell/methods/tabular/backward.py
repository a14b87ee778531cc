"""The rules that pass backwards along each episode once it is over (Sutton and Singh 1994)."""

from abc import abstractmethod
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from foretell.arguments import check_number, whole_number
from foretell.episodes.labels import Labels
from foretell.errors import InputError
from foretell.kernels import backward
from foretell.kernels.compiling import Flags, Indices, Offsets
from foretell.methods.tabular.edges import Edges, keys_of
from foretell.methods.tabular.rows import EpisodeRows
from foretell.methods.tabular.rule import Rule, TableRule, restored, with_room
from foretell.methods.tabular.step_size import AVERAGE, StepSize
from foretell.methods.values import Values
from foretell.wording import quoted

_PIECE = 1 << 17  # visits whose keys still fit in the processor's cache


def btd(discount: float, *, alpha: Any = None, initial: Any = 0.0, decay: Any = None) -> Rule:
    """TD(0) applied backwards along each episode."""
    step, initial = StepSize.of(alpha, decay, untuned_decay=0.05), check_number("initial", initial)
    return Averaging(discount) if step == AVERAGE else BackwardTD(discount, step, initial)


class BackwardTD(TableRule):
    """Backward TD(0) from initial values."""

    def __init__(self, discount: float, step: StepSize, initial: float) -> None:
        super().__init__(discount, [initial, 0])
        self.step = step

    def learn(self, rows: EpisodeRows) -> None:
        self.peak = max(self.peak, backward.backward_td(rows.arrays, self.table, self.discount, *self.step))


class DataOnly(TableRule):
    """A rule that never reads an initial value: it cuts an unfinished episode back to its last state that has one."""

    saved: ClassVar[tuple[str, ...]] = ("table", "valued", "lost", "cut")

    def __init__(self, discount: float) -> None:
        super().__init__(discount, [0, 0, 0])
        self.valued = np.zeros(0, np.bool_)
        self.lost = np.zeros(0)
        self.cut = 0
        self._first_row = np.zeros(0, np.int64)

    def reserve(self, size: int) -> None:
        super().reserve(size)
        self.valued, self.lost = with_room(self.valued, size), with_room(self.lost, size)
        self._first_row = with_room(self._first_row, size)

    def check(self, rows: EpisodeRows, labels: Labels) -> None:
        if self.acyclic:
            row = backward.first_repeat(rows.states, rows.starts, rows.stops, np.zeros(len(labels), np.bool_))
            if row >= 0:
                raise cycle_error(labels.text()[int(rows.states[row])])

    def learn(self, rows: EpisodeRows) -> None:
        kept = rows._replace(stops=rows.stops.copy())
        self.cut += backward.cut_back(kept.arrays, self.table, self.valued, self._first_row, self.lost, self.discount)
        self._pass_back(kept)

    def value(self, state: int) -> float | None:
        visits = self.table.item(state, backward.VISITS)
        return self.table.item(state, backward.VALUE) if visits and self.lost.item(state) <= visits else None

    def null(self) -> Flags:
        visits, lost = self.table[: self.size, backward.VISITS], self.lost[: self.size]
        return np.asarray((visits == 0) | (lost > visits))

    def describe(self, counted: Values, ending: Flags) -> Values:
        note = (
            f"Unfinished episodes cut back to their last state that had a value by then: {self.cut:,}. "
            "Method ce takes no account of order, and loses fewer visits that way."
        )
        return replace(counted, value=self.values(), notes=(note,) if self.cut else ())

    @abstractmethod
    def _pass_back(self, rows: EpisodeRows) -> None:
        """Learn from episodes that end, or stand at a state that has a value."""


def cycle_error(state: object) -> InputError:
    return InputError(
        f"An episode visits the state {quoted(state)} twice, and td-1n and td-nn are only for episodes without "
        "cycles. Use tdc or tdc-plus, which allow them."
    )


class Averaging(DataOnly):
    """Backward TD(0) with step size 1/n: each state averages the values found after it."""

    def _pass_back(self, rows: EpisodeRows) -> None:
        backward.backward_td(rows.arrays, self.table, self.discount, *AVERAGE)


class TD1n(Averaging):
    """TD(1/n), in which α = λ = 1/n."""

    acyclic = True


class EdgeRule(DataOnly):
    """A rule that also keeps a count, and a stored value, for each distinct step."""

    def __init__(self, discount: float) -> None:
        super().__init__(discount)
        self.edges = Edges()
        self.edge_table = np.zeros((0, 2))

    def snapshot(self) -> dict[str, Any]:
        return {**super().snapshot(), "edges": self.edges.keys, "edge_table": self.edge_table[: self.edges.count]}

    def resume(self, tree: dict[str, Any]) -> None:
        super().resume(tree)
        self.edges = Edges.restore(tree["edges"], self.size)
        self.edge_table = restored(self.edge_table, tree["edge_table"], self.edges.count)

    def _pass_back(self, rows: EpisodeRows) -> None:
        for piece, known, numbers, keys in self._numbered(rows):
            self.edge_table = with_room(self.edge_table, len(keys))
            self._update(piece, numbers, keys, known)

    def _numbered(self, rows: EpisodeRows) -> Iterator[tuple[EpisodeRows, int, Indices, Offsets]]:
        def number(piece: EpisodeRows) -> tuple[EpisodeRows, int, Indices, Offsets]:
            return piece, self.edges.count, self.edges.number(keys_of(piece), self.size), self.edges.keys

        if len(rows.states) <= 2 * _PIECE or rows.visits <= 2 * _PIECE:
            yield number(rows)
            return
        # A second thread numbers the edges ahead of the one that updates the values.
        with ThreadPoolExecutor(1) as ahead:
            yield from ahead.map(number, rows.pieces(_PIECE))

    @abstractmethod
    def _update(self, rows: EpisodeRows, edges: Indices, keys: Offsets, known: int) -> None:
        """Run the kernel. The first `known` of the edges in `keys` had been met before these episodes."""


class TDnn(EdgeRule):
    """TD(n/n), in which λ is the estimated probability of the step just taken."""

    acyclic = True

    def _update(self, rows: EpisodeRows, edges: Indices, keys: Offsets, known: int) -> None:
        backward.td_nn(rows.arrays, edges, self.table, self.edge_table, self.discount)


class Corrected(EdgeRule):
    """Corrected TD: a state's value averages the latest value seen for each of its successors."""

    saved = (*EdgeRule.saved, "turn")
    refresh = 0
    turn = 0

    def _update(self, rows: EpisodeRows, edges: Indices, keys: Offsets, known: int) -> None:
        ring = (self.refresh, known, max(self.turn, 0))
        self.turn = backward.corrected_td(rows.arrays, edges, self.table, self.edge_table, self.discount, keys, ring)


class Refreshed(Corrected):
    """Corrected TD that also brings `refresh` stored values up to date per step, taking the edges in turn."""

    separable = False

    def __init__(self, discount: float, *, refresh: Any = 12) -> None:
        super().__init__(discount)
        self.refresh = whole_number("refresh", refresh, 0, 10_000)
