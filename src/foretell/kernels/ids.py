"""Ids and labels to hashes, and hashes to numbers. The hashes are never saved, so they may change.

Text is read in place from Arrow's string views, so `views` and `buffers` are addresses. A view is 16 bytes: a 32-bit
length, and then either a string of up to 12 bytes padded with zeros, or its first 4 bytes, the number of its buffer and
its offset there.

A key is 96 bits: a `high` word and the upper half of a `low` one. A `table` is open-addressed, two words a key, with
the key's number plus 1 in the spare half. The kernels that number keys start at row `start`, after the `count` keys
that are known, and stop when the table is a quarter full. They put the rows with new keys in `fresh`, and return the
next row and the count.
"""

import numpy as np

from foretell.kernels.compiling import Hashes, Indices, Offsets, inlined, kernel
from foretell.kernels.instructions import folded_product, prefetch, word_at

_HIGH_BITS = np.uint64(0x8080808080808080)
_BYTE = np.uint64(0xFF)
_HALF = np.uint64(0xFFFFFFFF)
_SPACE = np.uint64(32)
_AHEAD = 24


@inlined
def _stirred(high: np.uint64, low: np.uint64, word: np.uint64) -> tuple[np.uint64, np.uint64]:
    return (
        folded_product(high ^ word ^ np.uint64(0x243F6A8885A308D3), np.uint64(0x9E3779B97F4A7C15)),
        folded_product((low ^ np.uint64(0x13198A2E03707344)) + word, np.uint64(0xBF58476D1CE4E5B9)),
    )


@kernel
def list_changes(views: np.uint64, buffers: Hashes, rows: Offsets) -> int:
    """Of as many strings as `rows` has room for, list those that differ from the one before. Returns their count.

    Where a run ends cannot be foreseen, so neither loop branches on it.
    """
    one, eight, sixteen = np.uint64(1), np.uint64(8), np.uint64(16)
    listed = kept = np.uint64(0)
    for row in range(one, np.uint64(len(rows))):
        view = views + sixteen * row
        rows[listed] = row
        listed += np.uint64(
            (word_at(view) ^ word_at(view - sixteen)) | (word_at(view + eight) ^ word_at(view - eight)) != 0
        )
    # Long strings may be equal though they are kept in two places.
    for at in range(listed):
        view = views + sixteen * np.uint64(rows[at])
        head, tail, other = word_at(view), word_at(view + eight), word_at(view - eight)
        differs, length = one, head & _HALF
        if length > 12 and head == word_at(view - sixteen):
            ours = buffers[tail & _HALF] + (tail >> np.uint64(32))
            theirs = buffers[other & _HALF] + (other >> np.uint64(32))
            place, final = np.uint64(4), length - eight
            differs = word_at(ours + final) ^ word_at(theirs + final)
            while place < final:
                differs |= word_at(ours + place) ^ word_at(theirs + place)
                place += eight
        rows[kept] = rows[at]
        kept += np.uint64(differs != 0)
    return int(kept)


@kernel
def list_originals(views: np.uint64, recent: Indices, originals: Offsets, which: Indices) -> int:
    """List rows, each view's first among them, and say `which` entry each row repeats. Returns the length of the list.

    `recent`, whose length is a power of two, remembers entries by where their text lies. It may start as anything.
    """
    count, mask, eight, sixteen = np.uint64(0), np.uint64(len(recent) - 1), np.uint64(8), np.uint64(16)
    for row in range(np.uint64(len(which))):
        view = views + sixteen * row
        tail = word_at(view + eight)
        slot = ((tail >> np.uint64(36)) + tail * np.uint64(40503)) & mask
        originals[count] = row
        entry = min(np.uint64(recent[slot]), count)
        other = views + sixteen * np.uint64(originals[entry])
        entry = entry if (word_at(other) ^ word_at(view)) | (word_at(other + eight) ^ tail) == 0 else count
        recent[slot] = which[row] = entry
        count += np.uint64(entry == count)
    return int(count)


@kernel
def absorb_numbers(numbers: Hashes, highs: Hashes, lows: Hashes) -> None:
    """Stir each number into its row's hash."""
    for i in range(len(numbers)):
        highs[i], lows[i] = _stirred(highs[i], lows[i], numbers[i])


@inlined
def _key(view: np.uint64, buffers: Hashes) -> tuple[np.uint64, np.uint64, bool]:
    """A string's key, and whether it is plain: ASCII, and visible at each end. A short string is its own key."""
    head, tail = word_at(view), word_at(view + np.uint64(8))
    length, bits = head & _HALF, head >> np.uint64(32)
    first = bits & _BYTE
    if length <= 12:
        high, low = tail ^ head * np.uint64(0xD6E8FEB86659FD93), head
        last = tail >> np.uint64(8 * length - 40) if length > 4 else head >> np.uint64(8 * length + 24)
    else:
        start = buffers[tail & _HALF] + (tail >> np.uint64(32))
        at, final = start + np.uint64(4), start + length - np.uint64(8)
        high, low = _stirred(np.uint64(0), np.uint64(0), head)
        while at < final:
            word = word_at(at)
            high, low = _stirred(high, low, word)
            bits |= word
            at += np.uint64(8)
        tail = word_at(final)
        high, low = _stirred(high, low, tail)
        last = tail >> np.uint64(56)
    return high, low, (first > _SPACE) & (last & _BYTE > _SPACE) & ((bits | tail) & _HIGH_BITS == 0)


@kernel
def absorb_views(views: np.uint64, buffers: Hashes, highs: Hashes, lows: Hashes, first: bool) -> bool:
    """Stir each string's key into its row's, or for the `first` column make it that. Returns whether all are plain."""
    all_plain = True
    for i in range(len(highs)):
        high, low, plain = _key(views + np.uint64(16 * i), buffers)
        if not first:
            earlier_high, earlier_low = _stirred(highs[i], lows[i], high)
            high, low = _stirred(earlier_high, earlier_low, low)
        highs[i], lows[i] = high, low
        all_plain &= plain
    return all_plain


@inlined
def _home(high: np.uint64, mask: np.uint64) -> np.uint64:
    """Where the search for a key starts. A table that doubles keeps its keys in the same order."""
    return ((high * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(33)) * (mask + np.uint64(2)) >> np.uint64(31)) & mask


@inlined
def _slot(table: Hashes, high: np.uint64, low: np.uint64) -> np.uint64:
    """The second word of a key's place in the table, or of the empty place where it belongs."""
    mask, one = np.uint64(len(table) - 2), np.uint64(1)
    at = _home(high, mask)
    while (table[at] ^ high) | ((table[at + one] ^ low) & ~_HALF) != 0 and table[at + one] != 0:
        at = (at + np.uint64(2)) & mask
    return at + one


@inlined
def _enter(table: Hashes, slot: np.uint64, high: np.uint64, low: np.uint64, count: int) -> None:
    table[slot - np.uint64(1)], table[slot] = high, low & ~_HALF | np.uint64(count)


@kernel
def move_keys(outgrown: Hashes, table: Hashes) -> None:
    """Enter the keys of one table in a larger one."""
    for old in range(0, len(outgrown), 2):
        high, low = outgrown[old], outgrown[old + 1]
        if low != 0:
            _enter(table, _slot(table, high, low), high, low, low & _HALF)


@kernel
def number_keys(
    highs: Hashes, lows: Hashes, table: Hashes, start: int, count: int, codes: Indices, fresh: Offsets
) -> tuple[int, int]:
    """Number keys into `codes`."""
    known, mask, address = count, np.uint64(len(table) - 2), np.uint64(table.ctypes.data)
    for at in range(start, len(codes)):
        row = np.uint64(at)
        prefetch(address + np.uint64(8) * _home(highs[min(row + np.uint64(_AHEAD), np.uint64(len(codes) - 1))], mask))
        slot = _slot(table, highs[row], lows[row])
        if table[slot] == 0:
            if 8 * count == len(table):
                return at, count
            fresh[count - known], count = at, count + 1
            _enter(table, slot, highs[row], lows[row], count)
        codes[row] = (table[slot] & _HALF) - np.uint64(1)
    return len(codes), count


@kernel
def number_views(
    views: np.uint64, buffers: Hashes, table: Hashes, start: int, count: int, codes: Indices, fresh: Offsets
) -> tuple[int, int]:
    """Number strings into `codes`. Quicker than two passes while the table stays in the cache."""
    known = count
    for at in range(start, len(codes)):
        row = np.uint64(at)
        high, low, _ = _key(views + np.uint64(16) * row, buffers)
        slot = _slot(table, high, low)
        if table[slot] == 0:
            if 8 * count == len(table):
                return at, count
            fresh[count - known], count = at, count + 1
            _enter(table, slot, high, low, count)
        codes[row] = (table[slot] & _HALF) - np.uint64(1)
    return len(codes), count
