"""Ids and states as text: trimmed, in one Unicode form, and numbered."""

import numpy as np
import polars as pl

from foretell.kernels.compiling import Indices
from foretell.kernels.recoding import recode

# Unicode's white space, and the invisible marks that copying and pasting leave at the ends of a cell.
_PADDING = "".join(map(chr, (*range(9, 14), 32, 0x85, 0xA0, 0x1680, *range(0x2000, 0x200C), 0x202F, 0x3000, 0xFEFF)))


def is_text(dtype: pl.DataType) -> bool:
    """Whether cells of this type are strings."""
    return dtype.base_type() in (pl.String, pl.Categorical, pl.Enum)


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


def encode(cells: pl.Series) -> tuple[Indices, pl.Series]:
    """Each row's index among the distinct tidy labels, or -1 for an empty cell, and those labels in order."""
    codes, spellings = _raw_codes(cells)
    labels = tidy(spellings).alias(cells.name)
    # The last entry stands for null.
    ranks = np.append((labels.rank("dense").fill_null(0).cast(pl.Int32) - 1).to_numpy(), np.int32(-1))
    indices, seen, start = np.empty(len(cells), np.int32), np.zeros(len(ranks), np.bool_), 0
    for part in codes.get_chunks():
        filled = part.fill_null(len(labels)) if part.has_nulls() else part
        recode(filled.to_numpy(), ranks, indices[start : start + len(part)], seen)
        start += len(part)
    used, examples = np.unique(ranks[seen], return_index=True)
    labels = labels.gather(np.flatnonzero(seen)[examples[used >= 0]])
    if len(labels) <= ranks.max():
        closed_up = np.full(ranks.max() + 2, -1, np.int32)
        closed_up[used[used >= 0]] = np.arange(len(labels))
        indices = closed_up.take(indices)
    return indices, labels


def _raw_codes(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Codes into a list of spellings, of which some may be unused or differ only by padding."""
    if isinstance(cells.dtype, pl.Enum):
        return cells.to_physical().cast(pl.UInt32), cells.dtype.categories
    if cells.dtype == pl.String or (isinstance(cells.dtype, pl.Categorical) and cells.dtype.categories.is_global()):
        cells = cells.to_frame("cells").lazy().select(pl.col("cells").cast(new_categories())).collect().to_series()
    if isinstance(cells.dtype, pl.Categorical):
        return cells.to_physical().cast(pl.UInt32), cells.dtype.categories.to_series()
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    distinct = cells.drop_nulls().unique()
    places = pl.int_range(len(distinct), dtype=pl.UInt32, eager=True)
    return cells.replace_strict(distinct, places, default=None, return_dtype=pl.UInt32), distinct
