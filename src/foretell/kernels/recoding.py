"""From codes to other codes, and from numbers to the codes of their ranges."""

import numpy as np

from foretell.kernels.compiling import Flags, Floats, Indices, kernel


@kernel
def recode(codes: Indices, ranks: Indices, seen: Flags) -> None:
    """Replace each code by ranks[code + 1], and mark seen[code + 1]. Code −1 is an empty cell."""
    for i in range(len(codes)):
        at = np.uint32(codes[i] + 1)
        codes[i] = ranks[at]
        seen[at] = True


@kernel
def find_ranges(edges: Floats, numbers: Floats, codes: Indices) -> None:
    """How many of the rising edges are no greater than each number: a bisection that has no branch to mispredict."""
    for i in range(len(numbers)):
        below, left = 0, len(edges) + 1
        while left > 1:
            half = left >> 1
            below += half * (edges[np.uint64(below + half - 1)] <= numbers[i])
            left -= half
        codes[i] = below
