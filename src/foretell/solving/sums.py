"""The sums that define a Monte Carlo or certainty-equivalence estimate.

Both make the mean error of a state's visits zero: Σ (earned + γ·carry·V(next) − V(state)) = 0. For `ce`, earned is the
reward and next the next state. For `mc`, earned is the rest of the episode's return, and next is where it stood if
unfinished. The sums do not involve V, so one pass gathers them and they merge.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array

from foretell.kernels.compiling import Floats, Indices


@dataclass(frozen=True)
class Sums:
    """Sums by group of episodes and by state."""

    own: Floats
    """own[0, group, state] is what was earned, and own[1] what leaked: Σ (1 − γ·carry)."""
    links: csr_array | coo_array
    """links[group·states + state, next] is Σ carry.

    The steps of a whole log also hold their summed rewards, as the imaginary part, so that the two always share one
    pattern of entries.
    """

    @property
    def groups(self) -> int:
        return int(self.own.shape[1])

    def moved(self, places: Indices, size: int, groups: int) -> Sums:
        """The same sums among `size` states, with state i at places[i], folded into `groups` groups."""
        if groups == self.groups and np.array_equal(places, np.arange(size)):
            return self
        own = np.zeros((2, groups, size))
        own[..., places] = self.own.reshape(2, self.groups // groups, groups, len(places)).sum(axis=1)
        rows = (np.arange(self.groups, dtype=np.int32)[:, None] % groups * size + places).ravel()
        links = self.links.tocoo()
        return Sums(own, coo_array((links.data, (rows[links.row], places[links.col])), shape=(groups * size, size)))

    def __add__(self, other: Sums) -> Sums:
        return Sums(self.own + other.own, self.links.tocsr() + other.links.tocsr())

    def errors(self, values: Floats, discount: float) -> Floats:
        """The summed error of the visits to each state (rows) in each group (columns), under `values`."""
        shape = self.own.shape[1:]
        ahead = (self.links @ values).reshape(shape) - (self.links @ np.ones(len(values))).reshape(shape) * values
        return np.asarray((self.own[0] - self.own[1] * values + discount * ahead).T)

    def snapshot(self) -> dict[str, Any]:
        links = self.links.tocsr()
        return {"own": self.own, "links": [links.data, links.indices, links.indptr]}

    @classmethod
    def restore(cls, tree: dict[str, Any]) -> Sums:
        _, groups, size = tree["own"].shape
        links = csr_array(tuple(tree["links"]), shape=(groups * size, size))
        links.check_format()
        return cls(tree["own"], links)
