"""A hash of text that is the same on every machine and in every release: saved models depend on it."""

import numpy as np
from numpy.typing import NDArray

from foretell.kernels.compiling import Hashes, Offsets, kernel


@kernel
def absorb_text(text: NDArray[np.uint8], lengths: Offsets, hashes: Hashes) -> None:
    """Stir the i-th of the strings laid end to end in `text` into hashes[i]: FNV-1a, then SplitMix64's finish."""
    position = 0
    for i in range(len(lengths)):
        h = hashes[i]
        for _ in range(lengths[i]):
            h = (h ^ np.uint64(text[position])) * np.uint64(0x100000001B3)
            position += 1
        h += np.uint64(0x9E3779B97F4A7C15)
        h = (h ^ (h >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        h = (h ^ (h >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        hashes[i] = h ^ (h >> np.uint64(31))
