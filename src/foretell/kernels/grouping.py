"""Rows into episodes: numbering keys, gathering each episode's rows, and ordering them."""

import numpy as np

from foretell.kernels.compiling import Floats, Hashes, Indices, Offsets, inlined, kernel

_CODE = np.uint64(0xFFFFFFFF)


@inlined
def _slot(high: np.uint64, tag: np.uint64, table: Hashes) -> np.uint64:
    """Where a key stands in the table, or the free place where it belongs."""
    mask = np.uint64(len(table) - 2)
    at = ((high ^ (high >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(31)) & mask
    while table[at + np.uint64(1)] != 0 and (table[at] != high or table[at + np.uint64(1)] & ~_CODE != tag):
        at = (at + np.uint64(2)) & mask
    return at


@kernel
def number_keys(
    highs: Hashes, lows: Hashes, outgrown: Hashes, table: Hashes, count: int, firsts: Offsets, codes: Indices
) -> tuple[int, int]:
    """Number 96-bit keys by first appearance, after the `count` that are known, until `firsts` is full.

    `table` is open-addressed, two words a key: `highs`, and the upper half of `lows` with the key's number plus 1.
    It first takes in the keys of `outgrown`. Returns how many rows were numbered, and the new count.
    """
    for old in range(0, len(outgrown), 2):
        if outgrown[old + 1] != 0:
            at = _slot(outgrown[old], outgrown[old + 1] & ~_CODE, table)
            table[at], table[at + np.uint64(1)] = outgrown[old], outgrown[old + 1]
    for i in range(len(highs)):
        at = _slot(highs[i], lows[i] & ~_CODE, table)
        if table[at + np.uint64(1)] == 0:
            if count == len(firsts):
                return i, count
            firsts[count] = i
            count += 1
            table[at], table[at + np.uint64(1)] = highs[i], (lows[i] & ~_CODE) | np.uint64(count)
        codes[i] = (table[at + np.uint64(1)] & _CODE) - np.uint64(1)
    return len(highs), count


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
def count_directions(keys: Offsets, codes: Indices, latest: Offsets) -> tuple[int, int]:
    """How many keys are below, and how many equal to, the `latest` one with the same code."""
    falls = ties = 0
    for i in range(len(keys)):
        code = np.uint32(codes[i])
        falls += keys[i] < latest[code]
        ties += keys[i] == latest[code]
        latest[code] = keys[i]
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
