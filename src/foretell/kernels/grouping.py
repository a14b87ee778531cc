"""Rows into episodes: numbering keys, gathering each episode's rows, and ordering them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from foretell.kernels.compiling import Floats, Hashes, Indices, Offsets, inlined, kernel

_instruction: Callable[[Any], Any] = intrinsic
_AHEAD = 24
_CODE = np.uint64(0xFFFFFFFF)


@_instruction
def _prefetch(typing: Any, address: Any) -> Any:
    """Start fetching an address into the cache."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        fetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(fetch, [builder.inttoptr(arguments[0], pointer), word(0), word(3), word(1)])

    return types.void(types.uint64), build


@inlined
def _home(high: np.uint64, mask: np.uint64) -> np.uint64:
    """Where the search for a key starts. A table that doubles keeps its keys in the same order."""
    return ((high * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(33)) * (mask + np.uint64(2)) >> np.uint64(31)) & mask


@kernel
def number_keys(
    highs: Hashes, lows: Hashes, start: int, outgrown: Hashes, table: Hashes, count: int, codes: Indices, fresh: Offsets
) -> tuple[int, int]:
    """Number 96-bit keys from row `start` on, after the `count` that are known, until `table` is a quarter full.

    `table` is open-addressed, two words a key: `highs`, and the upper half of `lows` with the key's number plus 1.
    It first takes in the keys of `outgrown`. The rows with new keys go to `fresh`. Returns the next row, and the count.
    """
    mask, one, two, address = np.uint64(len(table) - 2), np.uint64(1), np.uint64(2), np.uint64(table.ctypes.data)
    for old in range(0, len(outgrown), 2):
        if outgrown[old + 1] != 0:
            at = _home(outgrown[old], mask)
            while table[at + one] != 0:
                at = (at + two) & mask
            table[at], table[at + one] = outgrown[old], outgrown[old + 1]
    known = count
    for row in range(start, len(highs)):
        i = np.uint64(row)
        _prefetch(address + np.uint64(8) * _home(highs[np.uint64(min(row + _AHEAD, len(highs) - 1))], mask))
        high, tag = highs[i], lows[i] & ~_CODE
        at = _home(high, mask)
        while table[at + one] != 0 and (table[at] != high or table[at + one] & ~_CODE != tag):
            at = (at + two) & mask
        if table[at + one] == 0:
            if 8 * count == len(table):
                return row, count
            fresh[count - known] = row
            count += 1
            table[at], table[at + one] = high, tag | np.uint64(count)
        codes[i] = (table[at + one] & _CODE) - one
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
