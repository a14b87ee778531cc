"""Searches within each episode, for where it ends and how long it pauses."""

import numpy as np

from foretell.kernels.compiling import Flags, Floats, Offsets, kernel


@kernel
def count_until_marked(marked: Flags, offsets: Offsets, counts: Offsets) -> None:
    """How many rows of each episode come before its first marked one; all of them if it has none."""
    for episode in range(len(counts)):
        row, stop = offsets[episode], offsets[episode + 1]
        while row < stop and not marked[np.uint64(row)]:
            row += 1
        counts[episode] = row - offsets[episode]


@kernel
def find_longest_gaps(times: Floats, offsets: Offsets, steps: Offsets, longest: Floats) -> int:
    """The longest of each episode's first so many `steps` from row to row. Returns how many of them took any time."""
    count = 0
    for episode in range(len(longest)):
        most = 0.0
        for row in range(np.uint64(offsets[episode]), np.uint64(offsets[episode] + steps[episode])):
            gap = times[row + np.uint64(1)] - times[row]
            most, count = max(most, gap), count + (gap != 0)
        longest[episode] = most
    return count
