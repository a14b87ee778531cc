"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import fastexcel
import polars as pl

from foretell.errors import InputError, quoted, suggestion
from foretell.reading.limits import MAX_SHEET_CELLS
from foretell.reading.tables.columns import matching
from foretell.reading.tables.filler import without_filler
from foretell.reading.tables.header import ROWS_SEARCHED, find_header
from foretell.reading.tables.stored import Stored, check_unpacked
from foretell.reading.tables.table import SAMPLE_ROWS, Chunk, Dialect, Hints, Table, reading


class Worksheet(Table):
    """One sheet, with every cell as text: a column of a sheet has no type."""

    in_memory = True

    def __init__(self, stored: Stored, dialect: Dialect) -> None:
        with reading(stored.name, "a workbook", fastexcel.FastExcelError, zipfile.BadZipFile, RuntimeError, ValueError):
            cells = _cells(_choose_sheet(_open(stored.whole(), stored.name), dialect.sheet, stored.name))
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


def _open(source: Path | bytes, name: str) -> fastexcel.ExcelReader:
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            check_unpacked(name, sum(member.file_size for member in archive.infolist()))
            _check_extent(archive, name)
    # Given a path, the library would go by its suffix.
    return fastexcel.read_excel(source if isinstance(source, bytes) else source.read_bytes())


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


def _choose_sheet(
    book: fastexcel.ExcelReader, sheet: str | int | None, name: str
) -> tuple[fastexcel.ExcelReader, fastexcel.ExcelSheet]:
    """The sheet by its name or its number from 1, or else the only visible one that holds a table."""
    names = book.sheet_names
    if sheet is not None:
        names = matching(str(sheet), names) or [each for at, each in enumerate(names, 1) if str(at) == str(sheet)]
        if not names:
            raise InputError(f"{name} has no sheet {quoted(sheet)}. {suggestion(sheet, book.sheet_names)}")
    sheets = [book.load_sheet(each, header_row=None, skip_rows=0, dtypes="string") for each in names]
    tables = [each for each in sheets if each.visible == "visible" and each.height > 1 and each.width > 1]
    if len(tables) > 1:
        listed = ", ".join(quoted(each.name) for each in tables)
        raise InputError(f"{name} has several sheets with data: {listed}. Choose one with --sheet.")
    if not sheets:
        raise InputError(f"{name} has no sheets.")
    return book, (tables or sheets)[0]


def _cells(chosen: tuple[fastexcel.ExcelReader, fastexcel.ExcelSheet]) -> pl.DataFrame:
    """The library rounds a number to nine decimals when it gives text, so fractions are read again as numbers."""
    book, sheet = chosen
    text = sheet.to_polars()
    numbers = book.load_sheet(sheet.name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    return pl.DataFrame(
        exact.cast(pl.String).zip_with((shown.cast(pl.Float64, strict=False) != exact).fill_null(False), shown)
        for shown, exact in zip(text.iter_columns(), numbers.iter_columns(), strict=True)
    )
