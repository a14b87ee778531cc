"""The search for twins: rows of one episode that have the same hash."""

import numpy as np

from foretell.kernels.compiling import Hashes, Indices, Offsets, kernel


@kernel
def find_twins(hashes: Hashes, offsets: Offsets, index: Offsets, earlier: Indices, firsts: Offsets) -> None:
    """For each row that follows a twin, note how many stand before it, and the first of them.

    Episode e has the rows index[offsets[e]:offsets[e + 1]]; an empty `index` leaves them in place. `earlier` starts as
    0s. Each episode gets an open-addressed table just large enough, so that it stays in the processor's cache.
    """
    latest = np.empty(0, np.int32)
    for episode in range(len(offsets) - 1):
        size = 64
        while size < 2 * (offsets[episode + 1] - offsets[episode]):
            size *= 2
        if size > len(latest):
            latest = np.empty(size, np.int32)
        latest[:size] = -1
        for at in range(offsets[episode], offsets[episode + 1]):
            row = index[at] if len(index) else at
            slot = np.int64(hashes[row] & np.uint64(size - 1))
            while latest[slot] >= 0 and hashes[latest[slot]] != hashes[row]:
                slot = (slot + 1) & (size - 1)
            twin = latest[slot]
            if twin >= 0:
                earlier[row] = earlier[twin] + 1
                firsts[row] = firsts[twin] if earlier[twin] else twin
            latest[slot] = row
