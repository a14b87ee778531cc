"""Ids and states as text: trimmed, in one Unicode form, and numbered."""

from functools import reduce
from operator import ior

import numpy as np
import polars as pl

from foretell.kernels.compiling import Flags, Indices, Offsets
from foretell.kernels.recoding import recode
from foretell.kernels.threads import in_threads, spans
from foretell.reading.tables.numbering import Distinct
from foretell.reading.tables.pieces import Growing

# Unicode's white space, and the invisible marks that copying and pasting leave at the ends of a cell.
_PADDING = "".join(map(chr, (*range(9, 14), 32, 0x85, 0xA0, 0x1680, *range(0x2000, 0x200C), 0x202F, 0x3000, 0xFEFF)))


def is_text(dtype: pl.DataType) -> bool:
    """Whether cells of this type are strings."""
    return issubclass(dtype.base_type(), (pl.String, pl.Categorical, pl.Enum))


def trimmed(text: pl.Series) -> pl.Series:
    """Text without its padding, and null where nothing is left."""
    bare = text.cast(pl.String).str.strip_chars(_PADDING)
    return bare.set(empty, None) if (empty := bare == "").any() else bare


def tidy(cells: pl.Series) -> pl.Series:
    """Text trimmed and in Unicode's composed form, null where blank. Other types stay as they are."""
    if not is_text(cells.dtype):
        return cells
    bare = trimmed(cells)
    return bare if bare.str.len_bytes().sum() == bare.str.len_chars().sum() else bare.str.normalize("NFC")


def new_categories() -> pl.Categorical:
    """A categorical type that shares its codes with no other, so that they stay small."""
    return pl.Categorical(pl.Categories.random())


class Encoder:
    """Takes a column of labels a part at a time. All parts must be of one type."""

    def __init__(self, expected: int) -> None:
        self._codes, self._distinct = Growing(np.int32, expected), Distinct()
        self._coded: pl.Series | None = None

    def add(self, cells: pl.Series) -> None:
        if not _has_codes(cells.dtype):
            self._distinct.add(cells.to_frame(), self._codes.more(len(cells)))
            return
        self._coded, codes = cells, cells.to_physical()
        for chunk in (codes.cast(pl.Int32).fill_null(-1) if codes.has_nulls() else codes).get_chunks():
            self._codes.extend(chunk.to_numpy())

    def finish(self) -> tuple[Indices, pl.Series, bool]:
        """Each row's index among the distinct tidy labels or −1, those labels in order, and whether any row has −1."""
        labels, indices = tidy(self._spellings()), self._codes.array
        ranks = np.append(np.int32(-1), (labels.rank("dense").fill_null(0).cast(pl.Int32) - 1).to_numpy())
        seen = _recoded(indices, ranks)
        used, examples = np.unique(ranks[seen], return_index=True)
        labels = labels.gather(np.flatnonzero(seen)[examples[used >= 0]] - 1)
        if len(labels) <= ranks.max():
            close_up(indices, int(ranks.max()) + 1)
        return indices, labels, bool((used < 0).any())

    def _spellings(self) -> pl.Series:
        """What the codes stand for. Some may be unused, or differ only by padding."""
        if self._coded is None:
            spellings = self._distinct.frame.to_series()
            return spellings.fill_nan(None) if spellings.dtype.is_float() else spellings
        dtype = self._coded.dtype
        assert isinstance(dtype, pl.Enum | pl.Categorical)
        return (dtype.categories if isinstance(dtype, pl.Enum) else dtype.categories.to_series()).alias(
            self._coded.name
        )


def encode(cells: pl.Series) -> tuple[Indices, pl.Series]:
    """Each row's index among the distinct tidy labels, or −1 for an empty cell, and those labels in order."""
    encoder = Encoder(len(cells))
    encoder.add(cells)
    return encoder.finish()[:2]


def close_up(codes: Indices, count: int) -> Offsets:
    """Renumber codes below `count` in place, in the same order but with none unused. Returns those that were in use."""
    used = _recoded(codes, np.arange(-1, count, dtype=np.int32))[1:]
    if not used.all():
        _recoded(codes, np.cumsum(np.append(-1, used), dtype=np.int32))
    return np.flatnonzero(used)


def _recoded(codes: Indices, ranks: Indices) -> Flags:
    """Replace each code by ranks[code + 1], and say which of those entries were used."""

    def part(span: tuple[int, int]) -> Flags:
        recode(codes[slice(*span)], ranks, seen := np.zeros(len(ranks), np.bool_))
        return seen

    return reduce(ior, in_threads(part, spans(len(codes), len(codes) / 4)))


def _has_codes(dtype: pl.DataType) -> bool:
    """Whether Polars has numbered the cells already. Its global categories hold other columns' labels too."""
    return isinstance(dtype, pl.Enum) or (isinstance(dtype, pl.Categorical) and not dtype.categories.is_global())
