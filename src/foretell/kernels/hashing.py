"""A hash that is the same on every machine and in every release: saved models depend on it.

It is FNV-1a over the bytes, and then the finish of SplitMix64.
"""

import numpy as np

from foretell.kernels.compiling import Hashes, inlined, kernel
from foretell.kernels.instructions import byte_at, word_at


@inlined
def _with_byte(h: np.uint64, byte: np.uint64) -> np.uint64:
    return (h ^ byte) * np.uint64(0x100000001B3)


@inlined
def _finished(h: np.uint64) -> np.uint64:
    h += np.uint64(0x9E3779B97F4A7C15)
    h = (h ^ (h >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    h = (h ^ (h >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return h ^ (h >> np.uint64(31))


@kernel
def absorb_text(views: np.uint64, buffers: Hashes, hashes: Hashes) -> None:
    """Stir the i-th string into hashes[i]. They lie in Arrow's views, as in `kernels.ids`."""
    half = np.uint64(0xFFFFFFFF)
    for i in range(len(hashes)):
        view, h = views + np.uint64(16 * i), hashes[i]
        length, tail = word_at(view) & half, word_at(view + np.uint64(8))
        start = view + np.uint64(4) if length <= 12 else buffers[tail & half] + (tail >> np.uint64(32))
        for address in range(start, start + length):
            h = _with_byte(h, byte_at(address))
        hashes[i] = _finished(h)


@kernel
def absorb_words(words: Hashes, hashes: Hashes) -> None:
    """Stir the eight bytes of words[i], the lowest first, into hashes[i]."""
    for i in range(len(words)):
        h = hashes[i]
        for byte in range(8):
            h = _with_byte(h, words[i] >> np.uint64(8 * byte) & np.uint64(0xFF))
        hashes[i] = _finished(h)
