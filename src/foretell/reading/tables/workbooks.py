"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any, NamedTuple

import fastexcel
import polars as pl

from foretell.errors import InputError
from foretell.kernels.threads import in_threads
from foretell.reading.limits import MAX_SHEET_CELLS
from foretell.reading.tables.columns import matching
from foretell.reading.tables.filler import without_filler
from foretell.reading.tables.header import ROWS_SEARCHED, find_header
from foretell.reading.tables.stored import Stored, check_unpacked
from foretell.reading.tables.table import SAMPLE_ROWS, Chunk, Dialect, Hints, Table, reading
from foretell.wording import quoted, suggestion


class Worksheet(Table):
    """One sheet, with every cell as text: a column of a sheet has no type."""

    in_memory = True

    def __init__(self, stored: Stored, dialect: Dialect) -> None:
        with reading(stored.name, "a workbook", fastexcel.FastExcelError, zipfile.BadZipFile, RuntimeError, ValueError):
            cells = _cells(_choose_sheet(_checked(stored), dialect.sheet, stored.name))
        top = cells.head(ROWS_SEARCHED).fill_null("").rows()
        if (at := find_header(top)) is None:
            raise InputError(f"{stored.name} has no rows on that sheet. Choose another with --sheet.")
        super().__init__(stored.name, top[at])
        cells.columns = list(self.columns)
        self._body = without_filler(Chunk(cells[at + 1 :], range(at + 2, cells.height + 1)), top[at])
        self.sample = self._body.frame.head(SAMPLE_ROWS)

    def estimated_rows(self) -> int:
        return self._body.frame.height

    def chunks(self, hints: Hints, rows: int | None = None) -> Iterator[Chunk]:
        yield Chunk(self._body.frame.select(*hints), self._body.numbers)


class _Sheet(NamedTuple):
    """The library rounds a number to nine decimals when it gives text, so a sheet is read as numbers too."""

    text: fastexcel.ExcelSheet
    numbers: fastexcel.ExcelSheet


def _checked(stored: Stored) -> bytes:
    """The workbook's bytes: given a path, the library would go by its suffix."""
    book = stored.read()
    if zipfile.is_zipfile(file := io.BytesIO(book)):
        with zipfile.ZipFile(file) as archive:
            check_unpacked(stored.name, sum(member.file_size for member in archive.infolist()))
            _check_extent(archive, stored.name)
    return book


def _check_extent(archive: zipfile.ZipFile, name: str) -> None:
    """One stray cell in a far corner would make the library allocate every cell up to it."""
    for member in archive.namelist():
        if member.startswith("xl/worksheets/"):
            with archive.open(member) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
            if corner:
                width = sum((letter - ord("@")) * 26**power for power, letter in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > MAX_SHEET_CELLS:
                    raise InputError(
                        f"{name} has a sheet that reaches to cell {(corner[1] + corner[2]).decode()}, and the limit is "
                        f"{MAX_SHEET_CELLS:,} cells. Delete the unused rows and columns, or save it as CSV."
                    )


def _choose_sheet(book: bytes, sheet: str | int | None, name: str) -> _Sheet:
    """The sheet by its name or its number from 1, or else the only visible one that holds a table."""

    def read_as(dtype: Any) -> list[fastexcel.ExcelSheet]:
        reader = fastexcel.read_excel(book)
        names = _sheets_meant(reader.sheet_names, sheet, name)
        return [reader.load_sheet(each, header_row=None, skip_rows=0, dtypes=dtype) for each in names]

    sheets = list(map(_Sheet, *in_threads(read_as, ("string", "float"))))
    tables = [each for each in sheets if each.text.visible == "visible" and min(each.text.height, each.text.width) > 1]
    if len(tables) > 1:
        listed = ", ".join(quoted(each.text.name) for each in tables)
        raise InputError(f"{name} has several sheets with data: {listed}. Choose one with --sheet.")
    if not sheets:
        raise InputError(f"{name} has no sheets.")
    return (tables or sheets)[0]


def _sheets_meant(names: list[str], sheet: str | int | None, book: str) -> list[str]:
    if sheet is None:
        return names
    if meant := matching(str(sheet), names) or [each for at, each in enumerate(names, 1) if str(at) == str(sheet)]:
        return meant
    raise InputError(f"{book} has no sheet {quoted(sheet)}. {suggestion(sheet, names)}")


def _cells(sheet: _Sheet) -> pl.DataFrame:
    return pl.DataFrame(
        exact.cast(pl.String).zip_with((shown.cast(pl.Float64, strict=False) != exact).fill_null(False), shown)
        for shown, exact in zip(sheet.text.to_polars(), sheet.numbers.to_polars(), strict=True)
    )
