"""Users' text stays text: it gives no orders to a terminal and does not run in a spreadsheet."""

import re

import polars as pl

from foretell.display.terminal import CONTROLS, visible
from foretell.reading.tables.labels import is_text

_FORMULA = r"^\s*[=+\-@＝＋－＠][\s\S]"
_PLAIN_NUMBER = r"^ *[+\-][0-9.,]*[0-9]\.?([eE][+\-]?[0-9]+)?%?$"
# Many spreadsheets also split a line at semicolons and tabs, which would start a cell in the middle of a label.
_INNER_FORMULA = r"([;\t])( *(?:=|[+\-@]\w+[(|]))"
_CONTROLS_BUT_LAYOUT = re.compile(rf"(?!\t|\r?\n){CONTROLS}")


def for_csv(frame: pl.DataFrame) -> pl.DataFrame:
    """`frame` with an apostrophe before each formula and with control characters spelt out."""
    return frame.with_columns(_defused(column) for column in frame.iter_columns() if is_text(column.dtype))


def for_json(text: str) -> str:
    """The same JSON, with the control characters that JSON allows bare written as escapes."""
    # Polars searches many times faster than `re`, and nearly always finds nothing.
    if text.isascii() or not pl.Series([text]).str.contains(rf"[{CONTROLS}--\n]").item():
        return text
    return _CONTROLS_BUT_LAYOUT.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _defused(column: pl.Series) -> pl.Series:
    cells = column if column.dtype == pl.String else column.unique().cast(pl.String)
    suspects = cells.filter(cells.str.contains(f"{_FORMULA}|{_INNER_FORMULA}|{CONTROLS}"))
    suspects = suspects.filter(~suspects.str.contains(_PLAIN_NUMBER)).unique()
    if suspects.is_empty():
        return column
    return column.cast(pl.String).replace(suspects, pl.Series([_defused_cell(cell) for cell in suspects]))


def _defused_cell(cell: str) -> str:
    prefix = "'" if re.match(_FORMULA, cell) else ""
    return prefix + _CONTROLS_BUT_LAYOUT.sub(lambda found: visible(found[0]), re.sub(_INNER_FORMULA, r"\1'\2", cell))
