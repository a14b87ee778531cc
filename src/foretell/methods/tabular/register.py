"""The states that a learner has met, whether one at a time or a log's worth at once."""

from collections.abc import Hashable
from numbers import Number
from typing import Any

import numpy as np
import polars as pl

from foretell.episodes.labels import Labels
from foretell.errors import InputError
from foretell.kernels.compiling import Indices


class Register:
    """Numbers states in order of arrival. A log's labels stay a table, and become Python objects only on demand."""

    def __init__(self) -> None:
        self.index: dict[Hashable, int] = {}
        """The states that steps have named."""
        self._labels: Labels | None = None
        self._from_log = False
        self._added: list[Hashable] = []
        self.size = 0

    @property
    def labels(self) -> Labels:
        if self._added or self._labels is None:
            keys, columns = ([], ["state"]) if self._labels is None else (self._labels.keys, self._labels.frame.columns)
            self._labels, self._added = Labels.from_keys(keys + self._added, columns), []
        return self._labels

    def find(self, state: Hashable, name: str = "state") -> int | None:
        """The index of a state, if it has one. As elsewhere, 2 finds a log's "2"."""
        try:
            index = self.index.get(state)
        except TypeError as error:
            raise InputError(f"{name} must be hashable, such as text, a number or a tuple: {error}.") from error
        if index is None and self._from_log and self._labels is not None:
            index = self.index.get(self._spelt(state))
            return self._labels.find(state) if index is None else index
        return index

    def check(self, state: Hashable, name: str) -> None:
        """Refuse what cannot be a state."""
        self.find(state, name)
        if state is None or _holds_nan(state):
            remedy = " If the episode is over, pass terminated=True." if name == "next_state" else ""
            raise InputError(f"{name} is {state}, which cannot be a state.{remedy}")

    def enter(self, state: Hashable) -> int:
        """The index of a state, which gets one if it is new."""
        index = self.find(state)
        if index is None:
            index, self.size = self.size, self.size + 1
            self._added.append(self._spelt(_plain(state)))
            self.index[self._added[-1]] = index
        self.index[state] = index
        return index

    def enter_all(self, labels: Labels) -> Indices | None:
        """The index of each of a log's states, or None if those are its own."""
        self._from_log = True
        if not self.size or labels is self.labels:
            self._labels, self.size = labels, len(labels)
            return None
        ours = self.labels
        if ours.frame.width != labels.frame.width:
            # Tuples from steps meet the columns of a log.
            ours, labels = (Labels(each.text().to_frame(), each.keys) for each in (ours, labels))
        self._labels, places = ours.union(labels)
        self.size = len(self._labels)
        return None if np.array_equal(places, np.arange(len(places))) else places

    def _spelt(self, state: Hashable) -> Hashable:
        """A state as a log whose labels are text would have it."""
        if not self._from_log or self._labels is None or self._labels.objects is not None:
            return state
        texts = [dtype == pl.String for dtype in self._labels.frame.dtypes]
        if isinstance(state, tuple) and len(state) == len(texts) > 1:
            return tuple(
                str(cell) if text and cell is not None else cell for cell, text in zip(state, texts, strict=True)
            )
        return str(state) if texts == [True] and isinstance(state, Number) else state

    def snapshot(self) -> dict[str, Any]:
        return {"labels": self.labels.snapshot(), "from_log": self._from_log}

    def resume(self, tree: dict[str, Any]) -> None:
        self._labels, self._from_log = Labels(**tree["labels"]), tree["from_log"]
        self.size = len(self._labels)
        if not self._from_log:
            self.index.update(zip(self._labels.keys, range(self.size), strict=True))


def _plain(state: Hashable) -> Hashable:
    """NumPy's scalars equal Python's, but would show in a table as np.int64(1)."""
    if type(state) is tuple:
        return tuple(map(_plain, state))
    return state.item() if isinstance(state, np.number | np.bool_ | np.str_) else state


def _holds_nan(state: Hashable) -> bool:
    """NaN equals nothing, so each one would be a new state."""
    return any(map(_holds_nan, state)) if isinstance(state, tuple) else bool(state != state)
