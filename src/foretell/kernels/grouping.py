"""Rows into episodes: gathering each episode's rows, and ordering them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from foretell.kernels.compiling import Floats, Indices, Offsets, kernel


@kernel
def count_codes(codes: Indices, counts: Offsets) -> None:
    """Add to each code's count."""
    for code in codes:
        counts[np.uint32(code)] += 1


@kernel
def deal_by_code(codes: Indices, cursors: Offsets, cells: NDArray[Any], dealt: NDArray[Any]) -> None:
    """Put each cell at its code's cursor, which moves on: the second half of a stable counting sort.

    `dealt` starts as zeros, and has a spare first cell. Most rewards are 0, and to send those there saves a cache miss.
    """
    for row in range(np.uint64(len(codes))):
        code = np.uint32(codes[row])
        dealt[np.uint64((cursors[code] + 1) * (cells[row] != 0))] = cells[row]
        cursors[code] += 1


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
