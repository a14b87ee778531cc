"""Tables laid out for a terminal."""

import io
import shutil
import sys
from dataclasses import dataclass, replace

import polars as pl
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from foretell.display.numbers import NULL, Digits
from foretell.display.terminal import visible

ROWS_SHOWN = 50
HOW_TO_GET_ALL = "For all of them, add --format csv or -o FILE."
_GAP = 2
_LONGEST_TEXT = 200
_NARROWEST_TEXT = 14


@dataclass(frozen=True)
class Column:
    """A heading and its cells, already in words."""

    heading: str
    cells: list[str]
    text: bool = False
    """Text is set to the left and may be folded. Numbers are set to the right and stay whole."""
    style: str = ""
    spare: int = 0
    """Where room is short, the columns with the highest number are left out first; those with 0 never are."""

    @property
    def width(self) -> int:
        return max(map(cell_len, [self.heading, *self.cells]))


@dataclass(frozen=True)
class Sheet:
    """A table with its title and footnotes."""

    columns: list[Column]
    title: str = ""
    notes: tuple[str, ...] = ()

    def for_terminal(self) -> str:
        """As standard output can show it."""
        return self.render(terminal_width(), styled=sys.stdout.isatty())

    def render(self, width: int = 80, styled: bool = False) -> str:
        """In `width` cells if it can be done without cutting a number, else wider."""
        columns, widths = _fitted(self.columns, width)
        table = Table(box=None, padding=(0, 0, 0, _GAP), pad_edge=False, header_style="bold")
        for column, room in zip(columns, widths, strict=True):
            heading = Text(column.heading)
            table.add_column(heading, justify="left" if column.text else "right", width=room, overflow="fold")
        for row in zip(*([Text(cell, column.style) for cell in column.cells] for column in columns), strict=True):
            table.add_row(*row)
        page = io.StringIO()
        console = Console(
            file=page, width=max(width, _total(widths)), height=25, force_terminal=styled, force_jupyter=False
        )
        if self.title:
            console.print(Text(self.title, "bold"), end="\n\n")
        console.print(table)
        if self.notes:
            console.print(Text("\n" + "\n".join(self.notes), "dim"))
        return "".join(line.rstrip() + "\n" for line in page.getvalue().splitlines())


def terminal_width() -> int:
    return shutil.get_terminal_size().columns


def shortened(text: object, limit: int = _LONGEST_TEXT) -> str:
    """Users' text made visible, and cut in the middle if it is long, since labels often differ at their ends."""
    shown = visible(text)
    return shown if len(shown) <= limit else f"{shown[: limit // 2]}…{shown[-((limit - 1) // 2) :]}"


def column_of(series: pl.Series) -> Column:
    """Any column, in the words that suit its type."""
    heading = shortened(series.name)
    if series.dtype.is_float():
        digits = Digits.plain(series.to_numpy())
        return Column(heading, [digits(cell) for cell in series])
    cells = [NULL if cell is None else shortened(cell) for cell in series]
    return Column(heading, cells, text=not series.dtype.is_numeric())


def sheet_of(head: pl.DataFrame, rows: int) -> Sheet:
    """The first rows of any table that has `rows` in all. Its widest text is folded only if that makes it fit."""
    columns = [column_of(series) for series in head.iter_columns()]
    if _total(_fitted(columns, terminal_width())[1]) > terminal_width():
        columns = [replace(column, cells=[shortened(cell, 40) for cell in column.cells]) for column in columns]
    cut = f"The first {head.height:,} of {rows:,} rows. {HOW_TO_GET_ALL}"
    return Sheet(columns, notes=(cut,) if rows > head.height else ())


def room_left(columns: list[Column], width: int) -> int:
    """How wide a further column could be."""
    return width - _total([*(column.width for column in columns), 0])


def _fitted(columns: list[Column], width: int) -> tuple[list[Column], list[int]]:
    """The columns that there is room for, and their widths."""
    while _total([column.width for column in columns]) > width and (spare := max(each.spare for each in columns)):
        columns = [column for column in columns if column.spare < spare]
    natural = [column.width for column in columns]
    for cap in range(max(natural), _NARROWEST_TEXT - 1, -1):
        widths = [min(room, cap) if column.text else room for column, room in zip(columns, natural, strict=True)]
        if _total(widths) <= width:
            return columns, widths
    return columns, natural


def _total(widths: list[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)
