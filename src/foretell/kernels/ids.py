"""Ids to 128-bit hashes, read in place from Arrow's string views. The hashes are never saved, so they may change.

`views` and `buffers` are addresses. A view is 16 bytes: a 32-bit length, and then either a string of up to 12 bytes
padded with zeros, or its first 4 bytes, the number of its buffer and its offset there.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from foretell.kernels.compiling import Flags, Hashes, inlined, kernel

_HIGH_BITS = np.uint64(0x8080808080808080)
_BYTE = np.uint64(0xFF)
_HALF = np.uint64(0xFFFFFFFF)
_SPACE = np.uint64(32)
_instruction: Callable[[Any], Any] = intrinsic


@_instruction
def _word_at(typing: Any, address: Any) -> Any:
    """The eight bytes at an address."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], ir.IntType(64).as_pointer()), align=1)

    return types.uint64(types.uint64), build


@_instruction
def _folded_product(typing: Any, first: Any, second: Any) -> Any:
    """The two halves of the 128-bit product, one laid over the other."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide, word = ir.IntType(128), ir.IntType(64)
        product = builder.mul(*(builder.zext(each, wide) for each in arguments))
        return builder.xor(builder.trunc(product, word), builder.trunc(builder.lshr(product, wide(64)), word))

    return types.uint64(types.uint64, types.uint64), build


@inlined
def _stirred(high: np.uint64, low: np.uint64, word: np.uint64) -> tuple[np.uint64, np.uint64]:
    return (
        _folded_product(high ^ word ^ np.uint64(0x243F6A8885A308D3), np.uint64(0x9E3779B97F4A7C15)),
        _folded_product((low ^ np.uint64(0x13198A2E03707344)) + word, np.uint64(0xBF58476D1CE4E5B9)),
    )


@kernel
def mark_changes(views: np.uint64, buffers: Hashes, changes: Flags) -> None:
    """Set changes[i] where string i differs from the one before it."""
    for i in range(1, len(changes)):
        view = views + np.uint64(16 * i)
        head, tail, other = _word_at(view), _word_at(view + np.uint64(8)), _word_at(view - np.uint64(8))
        differs = (head ^ _word_at(view - np.uint64(16))) | (tail ^ other)
        length = head & _HALF
        if differs != 0 and length > 12 and head == _word_at(view - np.uint64(16)):
            ours = buffers[tail & _HALF] + (tail >> np.uint64(32))
            theirs = buffers[other & _HALF] + (other >> np.uint64(32))
            at, final = np.uint64(4), length - np.uint64(8)
            differs = _word_at(ours + final) ^ _word_at(theirs + final)
            while differs == 0 and at < final:
                differs = _word_at(ours + at) ^ _word_at(theirs + at)
                at += np.uint64(8)
        if differs != 0:
            changes[i] = True


@kernel
def absorb_numbers(numbers: Hashes, highs: Hashes, lows: Hashes) -> None:
    """Stir each number into its row's hash."""
    for i in range(len(numbers)):
        highs[i], lows[i] = _stirred(highs[i], lows[i], numbers[i])


@kernel
def absorb_views(views: np.uint64, buffers: Hashes, highs: Hashes, lows: Hashes) -> bool:
    """Stir each string into its row's hash. Returns whether all are ASCII, with a visible character at each end."""
    bits, padded = np.uint64(0), False
    for i in range(len(highs)):
        view = views + np.uint64(16 * i)
        head, tail = _word_at(view), _word_at(view + np.uint64(8))
        length = head & _HALF
        high, low = _stirred(highs[i], lows[i], head)
        if length <= 12:
            last = tail >> np.uint64(8 * length - 40) if length > 4 else head >> np.uint64(8 * length + 24)
        else:
            start = buffers[tail & _HALF] + (tail >> np.uint64(32))
            at, final = start + np.uint64(4), start + length - np.uint64(8)
            while at < final:
                word = _word_at(at)
                high, low = _stirred(high, low, word)
                bits |= word
                at += np.uint64(8)
            tail = _word_at(final)
            last = tail >> np.uint64(56)
        highs[i], lows[i] = _stirred(high, low, tail)
        first = head >> np.uint64(32)
        bits |= first | tail
        padded |= (first & _BYTE <= _SPACE) | (last & _BYTE <= _SPACE)
    return not padded and bits & _HIGH_BITS == 0
