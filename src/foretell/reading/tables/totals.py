"""Rows at the edges of a table that speak of the others: totals and footers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from foretell.kernels.compiling import Flags
from foretell.reading.tables.labels import is_text
from foretell.reading.tables.table import Chunk, Table

_WORDS = [
    *("total", "totals", "totale", "totaal", "totaux", "sum", "summe", "somme", "suma"),
    *("gesamt", "gesamtsumme", "gesamtergebnis", "average", "mean", "median", "合计", "合計"),
]
_TOTAL = re.compile(
    rf"\W*((grand|overall|sub)[ -]?)?({'|'.join(_WORDS)})( général| general| geral| result)?\W*(\(.*\))?",
    re.IGNORECASE,
)
_REMARK = re.compile(r"# |\(?\d[\d,]* (rows?|records?)\b", re.IGNORECASE)
_LONGEST_FOOTER = 10


def without_totals(
    table: Table, chunks: Iterable[Chunk], ids: Sequence[str], labels: Sequence[str]
) -> Iterator[tuple[Chunk, Counter[str]]]:
    """Each chunk less such rows, and how many were left out under a phrase that names them."""
    filled = (chunk for chunk in chunks if chunk.frame.height)
    chunk, at_top = next(filled, None), 0 in table.edges
    while chunk is not None:
        following = next(filled, None)
        at_bottom = following is None and -1 in table.edges
        left_out: Counter[str] = Counter()
        if at_bottom and (remarks := _footer_rows(chunk)):
            left_out[f"the footer from {table.name}, row {chunk.numbers[-remarks]}"] = remarks
            chunk = chunk.part(slice(-remarks))
        for at, rest in [(0, slice(1, None))] * at_top + [(-1, slice(-1))] * at_bottom * _LONGEST_FOOTER:
            if _is_totals(chunk.frame, at, ids, labels, may_be_nameless=at == -1 and not left_out):
                left_out[f"the totals in {table.name}, row {chunk.numbers[at]}"] = 1
                chunk = chunk.part(rest)
            elif at == -1:
                break
        yield chunk, left_out
        chunk, at_top = following, False


def name_totals(cells: pl.Series) -> Flags:
    """Which cells say "Total" or the like."""
    named = np.zeros(len(cells), np.bool_)
    if is_text(cells.dtype) and len(cells):
        text = cells.cast(pl.String)
        likely = np.flatnonzero(text.str.contains_any(_WORDS, ascii_case_insensitive=True).fill_null(False))
        named[likely] = [bool(_TOTAL.fullmatch(cell)) for cell in text[likely]]
    return named


def _is_totals(frame: pl.DataFrame, at: int, ids: Sequence[str], labels: Sequence[str], may_be_nameless: bool) -> bool:
    """Whether a row is called "Total", or has numbers but no name at all."""
    if frame.height < (2 if at == 0 else 1):
        return False
    if called := [name for name in ids if _TOTAL.fullmatch(_text(frame[at, name]))]:
        # An episode may really be called that, but then the word is on more than one row.
        return all(int((frame[name] == frame[at, name]).sum()) == 1 for name in called)
    cells = [_text(frame[at, name]) for name in (*ids, *labels)]
    if any(cells):
        return all(not cell or _TOTAL.fullmatch(cell) for cell in cells)
    return may_be_nameless and len(cells) > 1 and any(cell is not None for cell in frame.row(at))


def _footer_rows(chunk: Chunk) -> int:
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


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip()
