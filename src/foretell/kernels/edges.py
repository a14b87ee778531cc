"""Numbers for the distinct steps between states, in order of first appearance. The key of i → j is i · 2³² + j."""

import numpy as np

from foretell.kernels.compiling import Flags, Indices, Offsets, kernel


@kernel
def step_keys(states: Indices, starts: Offsets, stops: Offsets, finished: Flags, keys: Offsets) -> int:
    """Write the key of each step between two states, backwards along each episode. Returns how many there are."""
    count = 0
    for episode in range(len(starts)):
        for row in range(stops[episode] - 1 - finished[episode], starts[episode] - 1, -1):
            i, j = np.uint32(states[np.uint64(row)]), np.uint32(states[np.uint64(row + 1)])
            keys[np.uint64(count)] = np.int64(i) << 32 | j
            count += 1
    return count


@kernel
def number_edges(
    keys: Offsets, numbers: Indices, slots: Indices, side: int, known: Offsets, count: int
) -> tuple[int, int]:
    """Find each key among the first `count` of `known`, or append it, until `known` is full.

    `slots` holds places in `known`, with -1 where it is free. It is a square of that `side`, with a slot for every
    pair of states, or if `side` is 0 a hash table, a power of two long.
    Returns how many keys were numbered, and the new count.
    """
    mask = np.uint64(len(slots) - 1)
    for k in range(len(keys)):
        key = keys[k]
        if side:
            slot = np.uint64((key >> 32) * side + (key & 0xFFFFFFFF))
        else:
            mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
            mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
            slot = mixed >> np.uint64(32) & mask
            while slots[slot] >= 0 and known[np.uint32(slots[slot])] != key:
                slot = (slot + np.uint64(1)) & mask
        if slots[slot] < 0:
            if count == len(known):
                return k, count
            slots[slot] = count
            known[count] = key
            count += 1
        numbers[k] = slots[slot]
    return len(keys), count
