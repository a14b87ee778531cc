"""The distinct steps between states."""

import numpy as np

from foretell.kernels.compiling import Indices, Offsets
from foretell.kernels.edges import number_keys, step_keys
from foretell.methods.tabular.rows import Rows


class Edges:
    """Numbers the steps i → j in order of first appearance, in memory that follows how many distinct ones there are."""

    def __init__(self) -> None:
        self._allocate(64)

    @classmethod
    def restore(cls, keys: Offsets, states: int) -> "Edges":
        edges = cls()
        edges.number(np.array(keys, np.int64).ravel())
        if edges.count != len(keys) or not all(((ends >= 0) & (ends < states)).all() for ends in edges.ends):
            raise ValueError("its steps do not fit its states")
        return edges

    @property
    def keys(self) -> Offsets:
        """i · 2³² + j for each edge."""
        return self._known[: self.count]

    @property
    def ends(self) -> tuple[Offsets, Offsets]:
        """i and j for each edge."""
        return self.keys >> 32, self.keys & 0xFFFFFFFF

    def number(self, keys: Offsets) -> Indices:
        """The number of each key's edge, which is added if it is new."""
        numbers, done = np.empty(len(keys), np.int32), 0
        while True:
            more, self.count = number_keys(keys[done:], numbers[done:], self._slots, self._known, self.count)
            if (done := done + more) == len(keys):
                return numbers
            known = self.keys
            self._allocate(2 * len(known))
            self.number(known)

    def _allocate(self, room: int) -> None:
        self._known = np.empty(room, np.int64)
        # A table at most a quarter full rarely needs a second probe, which the processor would mispredict.
        self._slots = np.full(4 * room, -1, np.int32)
        self.count = 0


def keys_of(rows: Rows) -> Offsets:
    """The key of each step between two states, backwards along each episode."""
    keys = np.empty(rows.visits, np.int64)
    return keys[: step_keys(rows.states, rows.starts, rows.stops, rows.finished, keys)]
