"""The distinct steps between states."""

import numpy as np

from foretell.kernels.compiling import Indices, Offsets
from foretell.kernels.edges import number_edges, step_keys
from foretell.methods.tabular.rows import EpisodeRows
from foretell.methods.tabular.rule import with_room


class Edges:
    """Numbers the steps i → j in order of first appearance, in memory that follows how many distinct ones there are."""

    def __init__(self) -> None:
        self.count = 0
        self._known = np.zeros(64, np.int64)
        self._slots, self._side = np.zeros(0, np.int32), 0

    @classmethod
    def restore(cls, keys: Offsets, states: int) -> "Edges":
        keys, edges = np.array(keys, np.int64).ravel(), cls()
        if all(((ends >= 0) & (ends < states)).all() for ends in ends_of(keys)):
            edges.number(keys, states)
        if edges.count != len(keys):
            raise ValueError("its steps do not fit its states")
        return edges

    @property
    def keys(self) -> Offsets:
        """i · 2³² + j for each edge."""
        return self._known[: self.count]

    def number(self, keys: Offsets, states: int) -> Indices:
        """The number of each key's edge, which is added if it is new. `states` is how many there now are."""
        numbers, done = np.empty(len(keys), np.int32), 0
        while done < len(keys):
            self._make_room(states)
            more, self.count = number_edges(
                keys[done:], numbers[done:], self._slots, self._side, self._known, self.count
            )
            done += more
        return numbers

    def _make_room(self, states: int) -> None:
        self._known = with_room(self._known, self.count + 1)
        room = len(self._known)
        if self._side >= states or (not self._side and len(self._slots) >= 4 * room):
            return
        # A slot per pair needs no probing. A hash table at most a quarter full needs little.
        side = 1 << (states - 1).bit_length()
        self._side = side if side**2 <= max(4 * room, min(256 * room, 1 << 22)) else 0
        self._slots = np.full(self._side**2 or 4 * room, -1, np.int32)
        number_edges(self.keys, np.empty(self.count, np.int32), self._slots, self._side, self._known, 0)


def ends_of(keys: Offsets) -> tuple[Offsets, Offsets]:
    """i and j for each key."""
    return keys >> 32, keys & 0xFFFFFFFF


def keys_of(rows: EpisodeRows) -> Offsets:
    """The key of each step between two states, backwards along each episode."""
    keys = np.empty(rows.visits, np.int64)
    return keys[: step_keys(rows.states, rows.starts, rows.stops, rows.finished, keys)]
