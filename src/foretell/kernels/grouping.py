"""Rows into episodes: numbering keys, gathering each episode's rows, and ordering them."""

import numpy as np

from foretell.kernels.compiling import Floats, Hashes, Indices, Offsets, inlined, kernel


@inlined
def _slot(key: np.uint64, slots: Indices, known: Hashes) -> np.uint64:
    """The slot that holds `key`, or the free one where it belongs."""
    mask = np.uint64(len(slots) - 1)
    slot = ((key ^ (key >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & mask
    while slots[slot] != 0 and known[slots[slot] - 1] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def number_keys(
    keys: Hashes, start: int, count: int, slots: Indices, known: Hashes, firsts: Offsets, codes: Indices
) -> tuple[int, int]:
    """Number keys[start:] by first appearance, after the `count` that are `known`, until `known` is full.

    `slots` is all zeros, and a power of two larger than `known`. Returns the next row and the new count.
    """
    for code in range(count):
        slots[_slot(known[code], slots, known)] = code + 1
    for i in range(start, len(keys)):
        slot = _slot(keys[i], slots, known)
        if slots[slot] == 0:
            if count == len(known):
                return i, count
            known[count] = keys[i]
            firsts[count] = i
            count += 1
            slots[slot] = count
        codes[i] = slots[slot] - 1
    return len(keys), count


@kernel
def gather_rows(codes: Indices, offsets: Offsets, index: Offsets) -> None:
    """A stable counting sort: index[offsets[c]:offsets[c + 1]] become the rows with code c. `offsets` starts as 0s."""
    for code in codes:
        offsets[code + 1] += 1
    total = 0
    for code in range(1, len(offsets)):
        total, offsets[code] = total + offsets[code], total
    for row in range(len(codes)):
        cursor = codes[row] + 1
        index[offsets[cursor]] = row
        offsets[cursor] += 1


@kernel
def count_directions(keys: Offsets, offsets: Offsets) -> tuple[int, int]:
    """How often the key falls, and how often it stays the same, from one row of an episode to the next."""
    falls = ties = 0
    # Counting over all rows and then taking back the joins spares a hard branch per episode.
    for i in range(1, len(keys)):
        falls += keys[i] < keys[i - 1]
        ties += keys[i] == keys[i - 1]
    for episode in range(1, len(offsets) - 1):
        i = offsets[episode]
        falls -= keys[i] < keys[i - 1]
        ties -= keys[i] == keys[i - 1]
    return falls, ties


@kernel
def sort_short_episodes(keys: Offsets, index: Offsets, offsets: Offsets, longest: int) -> None:
    """Sort `keys`, and `index` with them, within each episode of at most `longest` rows. Ties keep their order."""
    for episode in range(len(offsets) - 1):
        start, stop = offsets[episode], offsets[episode + 1]
        if stop - start > longest:
            continue
        for i in range(start + 1, stop):
            key, row, j = keys[i], index[i], i
            while j > start and keys[j - 1] > key:
                keys[j], index[j] = keys[j - 1], index[j - 1]
                j -= 1
            keys[j], index[j] = key, row


@kernel
def one_per_episode(values: Floats, offsets: Offsets, found: Floats) -> int:
    """Put each episode's value, NaN if it has none, in `found`. Returns the first row that holds another, or -1."""
    for episode in range(len(found)):
        value = np.nan
        for i in range(offsets[episode], offsets[episode + 1]):
            if value != value:
                value = values[i]
            elif values[i] != value and values[i] == values[i]:
                found[episode] = value
                return i
        found[episode] = value
    return -1
