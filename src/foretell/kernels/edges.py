"""Numbers for the distinct steps between states, in order of first appearance. The key of i → j is i · 2³² + j."""

import numpy as np

from foretell.kernels.compiling import Flags, Indices, Offsets, kernel


@kernel
def step_keys(states: Indices, starts: Offsets, stops: Offsets, finished: Flags, keys: Offsets) -> int:
    """Write the key of each step between two states, backwards along each episode. Returns how many there are."""
    count = 0
    for episode in range(len(starts)):
        for row in range(stops[episode] - 1 - finished[episode], starts[episode] - 1, -1):
            keys[count] = np.int64(states[row]) << 32 | states[row + 1]
            count += 1
    return count


@kernel
def number_keys(keys: Offsets, numbers: Indices, slots: Indices, known: Offsets, count: int) -> tuple[int, int]:
    """Find each key among the first `count` of `known`, or append it, until `known` is full.

    `slots` is a hash table, a power of two long, of places in `known`, with -1 where it is free.
    Returns how many keys were numbered, and the new count.
    """
    mask = len(slots) - 1
    for k in range(len(keys)):
        key = keys[k]
        mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        slot = np.int64(mixed >> np.uint64(32)) & mask
        while slots[slot] >= 0 and known[slots[slot]] != key:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            if count == len(known):
                return k, count
            slots[slot] = count
            known[count] = key
            count += 1
        numbers[k] = slots[slot]
    return len(keys), count
