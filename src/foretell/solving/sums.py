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

from foretell.episodes.episodes import Episodes
from foretell.kernels.compiling import Floats, Indices
from foretell.kernels.summing import EVERY_VISIT, FIRST_VISIT, ONE_STEP, sum_targets
from foretell.kernels.threads import in_threads, spans
from foretell.solving.groups import Deals

KINDS = {"ce": ONE_STEP, "mc": EVERY_VISIT, "mc-first": FIRST_VISIT}


@dataclass(frozen=True)
class Sums:
    """Sums by group of episodes and by state."""

    own: Floats
    """own[group, state] is what was earned, and what leaked: Σ (1 − γ·carry)."""
    links: csr_array | coo_array
    """links[group·states + state, next] is Σ carry. Where steps' rewards are kept, they are its imaginary part."""

    @classmethod
    def of(cls, log: Episodes, deals: Deals, groups: int, kind: str, discount: float) -> Sums:
        size = len(log.labels)
        keep_rewards = kind == "ce" and groups == 1
        linked = (log.lengths - 1) * (True if kind == "ce" else ~log.finished)

        def gather(span: tuple[int, int]) -> tuple[Floats, Indices, Indices, Any]:
            part = tuple(array[slice(*span)] for array in deals)
            room = int(linked[part[0]].sum()) + 1  # pages that are never written cost nothing
            own, sources, targets = np.zeros((groups, size, 2)), np.empty(room, np.int32), np.empty(room, np.int32)
            carried, gained = np.zeros(room), np.zeros(room * keep_rewards)
            links = (sources, targets, carried, gained)
            used = slice(1, sum_targets(log.arrays, part, KINDS[kind], discount, own, links))  # type: ignore[arg-type]
            return (
                own,
                sources[used],
                targets[used],
                carried[used] + 1j * gained[used] if keep_rewards else carried[used],
            )

        own, *parts = zip(*in_threads(gather, spans(len(deals.episodes), len(log.states))), strict=True)
        sources, targets, carried = map(np.concatenate, parts)
        links = coo_array((carried, (sources, targets)), shape=(groups * size, size))
        return cls(sum(own[1:], own[0]), links.tocsr() if groups == 1 else links)

    @property
    def groups(self) -> int:
        return len(self.own)

    def moved(self, places: Indices, size: int, groups: int) -> Sums:
        """The same sums among `size` states, with state i at places[i], folded into `groups` groups."""
        if groups == self.groups and np.array_equal(places, np.arange(size)):
            return self
        own = np.zeros((groups, size, 2))
        own[:, places] = self.own.reshape(self.groups // groups, groups, len(places), 2).sum(axis=0)
        rows = (np.arange(self.groups, dtype=np.int32)[:, None] % groups * size + places).ravel()
        links = self.links.tocoo()
        return Sums(own, coo_array((links.data, (rows[links.row], places[links.col])), shape=(groups * size, size)))

    def __add__(self, other: Sums) -> Sums:
        return Sums(self.own + other.own, self.links.tocsr() + other.links.tocsr())

    def errors(self, values: Floats, discount: float) -> Floats:
        """The summed error of the visits to each state (rows) in each group (columns), under `values`."""
        shape = self.own.shape[:2]
        ahead = (self.links @ values).reshape(shape) - (self.links @ np.ones(len(values))).reshape(shape) * values
        return np.asarray((self.own[..., 0] - self.own[..., 1] * values + discount * ahead).T)

    def snapshot(self) -> dict[str, Any]:
        links = self.links.tocsr()
        return {"own": self.own, "links": [links.data, links.indices, links.indptr]}

    @classmethod
    def restore(cls, tree: dict[str, Any]) -> Sums:
        groups, size, _ = tree["own"].shape
        links = csr_array(tuple(tree["links"]), shape=(groups * size, size))
        links.check_format()
        return cls(tree["own"], links)
