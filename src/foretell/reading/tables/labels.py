"""Ids and states as text: trimmed, in one Unicode form, and numbered."""

import numpy as np
import polars as pl

from foretell.kernels.compiling import Indices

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
    seen = np.zeros(len(spellings) + 1, np.bool_)
    parts = [part.fill_null(len(spellings)).to_numpy() for part in codes.get_chunks()]
    for part in parts:
        seen[part] = True
    used = tidy(spellings.filter(seen[:-1]))
    ranks = np.full(len(seen), -1, np.int32)
    ranks[:-1][seen[:-1]] = (used.rank("dense").fill_null(0).cast(pl.Int32) - 1).to_numpy()
    indices, start = np.empty(len(cells), np.int32), 0
    for part in parts:
        np.take(ranks, part, out=indices[start : start + len(part)], mode="clip")
        start += len(part)
    return indices, used.drop_nulls().unique().sort().alias(cells.name)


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
