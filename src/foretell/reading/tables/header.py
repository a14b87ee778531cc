"""Find the header among the first rows of a sheet or a text file, and the separator that goes with it."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from foretell.errors import InputError
from foretell.reading.limits import MAX_LINE_BYTES
from foretell.wording import quoted

if TYPE_CHECKING:
    from _csv import Reader

Record = Sequence[str]
ROWS_SEARCHED = 100
_SEPARATORS = "\t;,|"
_NUMERIC = re.compile(r"\s*[-+]?[.,]?\d[\d\s.,:/TZ+-]*")


def records(text: str, separator: str, strict: bool = False) -> "Reader":
    """The rows of `text`, read as leniently as a spreadsheet would."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)


def choose_separator(text: str, given: str | None) -> str:
    """The separator that was given, or that a `sep=;` line declares, or that makes the best table of `text`."""
    if given is not None:
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(given, given)
        if len(separator.encode()) != 1 or separator in '"\r\n':
            raise InputError(f'--separator must be one ASCII character, or "tab", not {quoted(given)}.')
        return separator
    if declared := re.match(r'"?sep=([\t ,:;|^~])"?[,;]*\r?\n', text, re.IGNORECASE):
        return declared[1]
    scores = {separator: _score(text, separator) for separator in _SEPARATORS if separator in text}
    best = max(scores, key=scores.__getitem__, default=",")
    return best if scores and scores[best][0] else ","


def _score(text: str, separator: str) -> tuple[bool, bool, int]:
    """Whether most rows are split, whether the header looks like names, and how many names it has."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(records(text, separator), ROWS_SEARCHED))
    if (at := find_header(rows)) is None:
        return False, False, 0
    body = [row for row in rows[at:] if _filled(row)]
    pieces = re.split(f"[{_SEPARATORS}]", separator.join(rows[at]))
    return 2 * sum(len(row) > 1 for row in body) > len(body), _are_names(pieces), _filled(rows[at])


def find_header(rows: Sequence[Record]) -> int | None:
    """The first row with several cells, unless a later one shows that to be part of a title."""
    filled = [_filled(row) for row in rows]
    if not any(filled):
        return None
    several = [at for at, count in enumerate(filled) if count > 1]
    if not several or (several[-1] < len(rows) / 2 and sum(map(bool, filled[several[-1] :])) > len(several) + 1):
        several = [at for at, count in enumerate(filled) if count]
    widest = 0
    for place, at in enumerate(several[:20]):
        set_apart = at > 0 and not filled[at - 1] and any(filled[at + 1 : at + 2])
        below_title = set_apart and filled[at] == max(filled[at:]) and _is_title(rows[several[0]], filled[at])
        fits = filled[at] > widest or below_title
        if place and fits and _heads(rows[at], rows[at + 1 :]):
            return at
        if not rows[at][0].startswith("# "):
            widest = max(widest, filled[at])
    return several[0]


def _is_title(row: Record, width: int) -> bool:
    """Titles hold a date or a colon, or are prose that does not line up with the `width` columns below."""
    prose = any(" " in cell.strip() for cell in row) and (width == 1 or _filled(row) != width)
    return prose or not _are_names(row) or any(cell.endswith(":") for cell in row)


def _heads(row: Record, below: Sequence[Record]) -> bool:
    """Whether `row` could name the columns below it: it has no numbers, and no cell that they share."""
    shared = any(
        cell.strip() and cell == lower
        for other in below
        if other != row
        for cell, lower in zip(row, other, strict=False)
    )
    return _are_names(row) and not shared and any(map(_filled, below))


def _are_names(cells: Record) -> bool:
    return not any(_NUMERIC.fullmatch(cell) for cell in cells)


def _filled(row: Record) -> int:
    return sum(bool(cell.strip()) for cell in row)
