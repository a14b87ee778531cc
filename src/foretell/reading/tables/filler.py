"""Rows that are not data: blank rows, repeats of the header, totals and footers."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from foretell.reading.tables.table import Chunk

_TOTAL = re.compile(
    r"\W*((grand|overall|sub)[ -]?)?(totals?|totale|totaal|totaux|sum|summe|somme|suma|gesamt(summe|ergebnis)?)"
    r"( général| general| geral| result)?\W*(\(.*\))?",
    re.IGNORECASE,
)
_REMARK = re.compile(r"# |\(?\d[\d,]* (rows?|records?)\b", re.IGNORECASE)
_LONGEST_FOOTER = 10


def without_filler(chunk: Chunk, header: Sequence[str]) -> Chunk:
    """A chunk of text, with every column, less its blank rows and repeated headers."""
    blank = _rows_equal_to(chunk.frame, [""] * chunk.frame.width)
    repeated = _rows_equal_to(chunk.frame, header)
    kept = np.ones(chunk.frame.height, np.bool_)
    kept[blank] = kept[repeated] = False
    return chunk.keep(kept)


def _rows_equal_to(frame: pl.DataFrame, cells: Sequence[str]) -> pl.Series:
    """Each column is compared only on the rows that the earlier ones left, which are usually none."""
    rows = None
    for column, cell in zip(frame.iter_columns(), cells, strict=False):
        text = column if rows is None else column.gather(rows)
        same = text.fill_null("").str.strip_chars(" \t\r\xa0\ufeff\x1a") == cell.strip()
        rows = same.arg_true() if rows is None else rows.filter(same)
        if rows.is_empty():
            break
    return pl.Series(dtype=pl.UInt32) if rows is None else rows


def is_totals(frame: pl.DataFrame, at: int, ids: Sequence[str], labels: Sequence[str]) -> bool:
    """Whether the first or the last row sums up the others: it is called "Total", or has no name at all."""
    if frame.height < (2 if at == 0 else 1) or not (ids or labels):
        return False
    id_cells, label_cells = ([_text(frame[at, name]) for name in names] for names in (ids, labels))
    if any(_TOTAL.fullmatch(cell) for cell in id_cells):
        # An episode may really be called that, but then the word is on more than one row.
        return all(_is_alone(frame[name], at) for name in ids if _TOTAL.fullmatch(_text(frame[at, name])))
    cells = id_cells + label_cells
    return all(not cell or _TOTAL.fullmatch(cell) for cell in cells) and (
        any(cells) or (at != 0 and len(cells) > 1 and any(cell is not None for cell in frame.row(at)))
    )


def footer_rows(chunk: Chunk) -> int:
    """How many of the last rows are remarks: one cell of prose each, below a blank row or marked as a remark."""
    frame, numbers = chunk
    count = 0
    for back in range(1, min(frame.height, _LONGEST_FOOTER) + 1 if frame.width > 1 else 0):
        cells = [text for cell in frame.row(-back) if (text := _text(cell))]
        if len(cells) > 1 or (cells and " " not in cells[0]):
            break
        below_blank = back < frame.height and numbers[-back] - numbers[-back - 1] > 1
        if below_blank or (cells and _REMARK.match(cells[0])):
            count = back
    return count


def _is_alone(column: pl.Series, at: int) -> bool:
    return int((column == column[at]).sum()) == 1


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip()
