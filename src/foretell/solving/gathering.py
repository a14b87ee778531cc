"""The passes over a batch's rows that make its `Sums`, on all cores."""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add, iadd

import numpy as np
from scipy.sparse import coo_array, csr_array

from foretell.episodes.episodes import Episodes
from foretell.kernels.compiling import Flags, Floats, Indices
from foretell.kernels.summing import DealArrays, list_links, mark_first_visits, sum_errors
from foretell.kernels.threads import in_threads
from foretell.solving.census import Census
from foretell.solving.groups import Deals
from foretell.solving.sums import Sums

_TABLE_CELLS = 2**22
"""Up to here, steps are counted in a states × states table, which is several times faster than listing them."""


@dataclass(frozen=True)
class Gathering:
    """Episodes, and the kind of estimate that they are summed for: ce, mc or mc-first."""

    log: Episodes
    kind: str
    discount: float

    def totals(self, whole: Deals) -> tuple[Sums, Census | None]:
        """The sums of undivided episodes, and their census where the same pass gives it."""
        if self.kind != "ce" or self._size**2 > min(_TABLE_CELLS, max(4 * len(self.log.states), 2**16)):
            return self.sums(whole), None
        sums, censuses = zip(*in_threads(self._tabled, whole.parts(len(self.log.states))), strict=True)
        return reduce(add, sums), reduce(add, censuses)

    def sums(self, deals: Deals) -> Sums:
        own = self._by_state(deals, np.zeros(self._size), layers=2)
        return Sums(own, self._listed(deals if self.kind == "ce" else deals.among(~self.log.finished)))

    def errors(self, deals: Deals, values: Floats) -> Floats:
        """What `sums(deals).errors(values)` gives, by a quicker way while the rows are at hand."""
        return np.asarray(self._by_state(deals, values, layers=1)[0].T)

    @property
    def _size(self) -> int:
        return len(self.log.labels)

    @cached_property
    def _recipe(self) -> tuple[bool, Flags, float]:
        counted = np.empty(len(self.log.states) * (self.kind == "mc-first"), np.bool_)
        if len(counted):
            mark_first_visits(self.log.arrays, np.full(self._size, -1), counted)
        return self.kind == "ce", counted, self.discount

    def _by_state(self, deals: Deals, values: Floats, layers: int) -> Floats:
        recipe = self._recipe

        def gather(part: DealArrays) -> Floats:
            sums = np.zeros((layers, deals.group_count, self._size))
            sum_errors(self.log.arrays, part, *recipe, values, sums)
            return sums

        return reduce(iadd, in_threads(gather, deals.parts(len(self.log.states))))

    def _tabled(self, part: DealArrays) -> tuple[Sums, Census]:
        size = self._size
        counts, gains = table = np.zeros((2, size**2))
        census, on_ending = Census.with_steps(self.log, part, table)
        cells = np.flatnonzero(counts != 0)
        data = np.empty(len(cells), np.complex128)
        data.real, data.imag = counts[cells], gains[cells]
        starts = np.searchsorted(cells, np.arange(size + 1) * size).astype(np.int32)
        links = csr_array((data, cells.astype(np.int32) % np.int32(size), starts), shape=(size, size))
        steps = links.sum(axis=1)
        own = np.array([on_ending + steps.imag, census.endings + (1 - self.discount) * steps.real])
        return Sums(own[:, None], links), census

    def _listed(self, deals: Deals) -> csr_array | coo_array:
        size, groups, steps, recipe = self._size, deals.group_count, self.log.lengths - 1, self._recipe
        if not len(deals.episodes):
            return csr_array((groups * size, size))
        keep_gains = self.kind == "ce" and groups == 1

        def gather(part: DealArrays) -> tuple[Indices, Indices, Floats, Floats]:
            room = int(steps[part[0]].sum()) + 1  # pages that are never written cost nothing
            recent = np.zeros(1 << min(size * (size | 1), 4 * room, _TABLE_CELLS - 1).bit_length(), np.int32)
            links = np.empty(room, np.int32), np.empty(room, np.int32), np.zeros(room), np.zeros(room * keep_gains)
            used = slice(1, list_links(self.log.arrays, part, *recipe, size, recent, links))
            return links[0][used], links[1][used], links[2][used], links[3][used]

        parts = in_threads(gather, (deals if groups == 1 else deals.by_group()).parts(len(self.log.states)))
        sources, targets, carried, gains = map(np.concatenate, zip(*parts, strict=True))
        links = coo_array((carried + 1j * gains if keep_gains else carried, (sources, targets)), (groups * size, size))
        return links.tocsr() if groups == 1 else links
