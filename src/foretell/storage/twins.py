"""Twins: rows of one episode that have the same hash."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foretell.kernels.compiling import Hashes, Indices, Offsets
from foretell.kernels.threads import in_threads, spans
from foretell.kernels.twins import find_twins


class Twins(NamedTuple):
    """For each row, the twins that stand before it."""

    earlier: Indices
    """How many there are."""
    firsts: Offsets
    """The first of them, if there is one."""

    @classmethod
    def of(cls, hashes: Hashes, offsets: Offsets, index: Offsets | None = None) -> Twins:
        """Episode e has the rows offsets[e] to offsets[e + 1], of `index` if there is one."""
        twins = cls(np.zeros(len(hashes), np.int32), np.empty(len(hashes), np.int64))
        index = np.empty(0, np.int64) if index is None else index
        shares = [offsets[start : stop + 1] for start, stop in spans(len(offsets) - 1, len(hashes))]
        in_threads(lambda share: find_twins(hashes, share, index, *twins), shares)
        return twins

    def short_prints(self, prints: Hashes) -> NDArray[np.uint32]:
        """32 bits per row, which tell it from the other rows of its episode, its twins included."""
        return np.add(prints, self.earlier, dtype=np.uint32, casting="unsafe")
