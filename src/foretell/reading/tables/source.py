"""The files or frames that make up a log, opened as one."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import Any

import polars as pl

from foretell import progress
from foretell.errors import InputError
from foretell.reading.limits import MAX_LOADED_BYTES
from foretell.reading.tables.cells import are_numbers, holds_times
from foretell.reading.tables.columns import Column
from foretell.reading.tables.files import expand, file_table, store
from foretell.reading.tables.frames import frame_table
from foretell.reading.tables.loading import Loader
from foretell.reading.tables.rows import Rows
from foretell.reading.tables.spellings import Spellings, text_chunks
from foretell.reading.tables.stored import Stored
from foretell.reading.tables.table import Dialect, Table
from foretell.reading.tables.times import DAY_FIRST, MONTH_FIRST, time_readings
from foretell.wording import quoted

BATCH_ROWS = 1_000_000


class Tables:
    """Several tables with the same columns, in any order and any case."""

    def __init__(self, tables: Sequence[Table], dialect: Dialect) -> None:
        self.tables, self._dialect = tables, dialect
        self._spellings = Spellings(tables, dialect)
        self.names = tuple(table.name for table in tables)
        self.columns = tables[0].columns
        self.sample = next((table.sample for table in tables if table.sample.height), tables[0].sample)
        if self.sample.columns != list(self.columns):
            self.sample = tables[0].sample

    def find(self, name: str) -> str | None:
        """The column that `name` means, if the first table has one."""
        return self.tables[0].find(name)

    def require(self, name: str, option: str | None = None) -> str:
        """The column that `name` means. `option` is how the user could name another."""
        return self.tables[0].require(name, option)

    def estimated_rows(self) -> int:
        """Roughly how many rows there are."""
        return sum(table.estimated_rows() for table in self.tables)

    def date_columns(self, among: Iterable[str] | None = None) -> list[str]:
        """The columns, of those named or of all, that every table has and whose first cells are dates or times."""
        return [
            name
            for name in (self.columns if among is None else among)
            if holds_times(self.sample[name], self._spellings.pattern)
            and all(name not in table.repeated and table.find(name) is not None for table in self.tables)
        ]

    def holds_numbers(self, name: str) -> bool:
        """Whether every cell of a column that is not blank is a number."""
        samples = [table.sample[table.require(name)] for table in self.tables]
        return all(map(are_numbers, samples)) and all(map(are_numbers, text_chunks(self.tables, name)))

    @property
    def date_format(self) -> str | None:
        """The format that was given, or the order of day and month that the rows read so far have shown."""
        orders = set(filter(None, self._spellings.orders.values()))
        return self._dialect.date_format or (orders.pop() if len(orders) == 1 else None)

    def time(self, value: str | date, option: str = "--as-of") -> datetime:
        """A time that the user gave, on the same footing as the log's."""
        text = pl.Series([value.isoformat() if isinstance(value, date) else str(value)])
        known = self.date_format
        orders = (known,) if known in (DAY_FIRST, MONTH_FIRST) else (DAY_FIRST, MONTH_FIRST)
        readings = [self._spellings.times(text)] if self._spellings.pattern else []
        if not readings or readings[0].has_nulls():
            readings = list(time_readings(text, orders).values())
        if len(found := {reading[0] for reading in readings} - {None}) == 1:
            return found.pop()  # type: ignore[no-any-return]
        raise InputError(f'{option} {quoted(value)} is not a clear time. Write it as 2024-03-14 or "2024-03-14 17:30".')

    def loader(self, wanted: Mapping[str, Column], where: str | None = None) -> Loader:
        """What reads the wanted columns from any one of the tables."""
        return Loader(self.tables, self._spellings, wanted, where)

    def parts_to_hold(self, wanted: Mapping[str, Column], where: str | None = None) -> Iterator[Rows]:
        """The rows for which `where` holds, with each wanted column under its key, up to the limit for holding them."""
        expected, count, row_bytes = self.estimated_rows(), 0, 16 * len(wanted)
        for part in self._parts(wanted, where, None if expected * row_bytes < MAX_LOADED_BYTES else BATCH_ROWS):
            count += len(part)
            if count * row_bytes > MAX_LOADED_BYTES:
                raise InputError(
                    f"The log takes more than {MAX_LOADED_BYTES / 2**30:g} GB, the limit for holding one in "
                    "memory. Use fit or predict, which stream it, or keep fewer rows with --where."
                )
            progress.report("Reading", count, max(count, expected))
            yield part

    def batches(self, wanted: Mapping[str, Column], where: str | None = None, rows: int = BATCH_ROWS) -> Iterator[Rows]:
        """The same rows, however many there are, about `rows` at a time."""
        parts: list[Rows] = []
        held = 0
        for part in self._parts(wanted, where, rows):
            if held and len(part) and held + len(part) > rows:
                batch, parts, held = Rows.join(parts), [], 0
                yield batch
            parts.append(part)
            held += len(part)
        yield Rows.join(parts)

    def _parts(self, wanted: Mapping[str, Column], where: str | None, rows: int | None) -> Iterator[Rows]:
        loader, left_out, empty = self.loader(wanted, where), Counter[str](), True
        for file in range(len(self.tables)):
            for part in loader.parts(file, rows):
                left_out.update(part.left_out)
                empty &= not len(part)
                yield part
        if empty:
            raise loader.no_rows(left_out)


def open_tables(
    source: Any,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | int | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
) -> Tables:
    """Open a path, a glob, "-" for standard input, an open file, a frame, or a list of those."""
    if isinstance(source, Tables):
        return source
    dialect = Dialect(encoding, separator, sheet, date_format, decimal)
    items = list(source) if isinstance(source, list | tuple | Iterator) and not hasattr(source, "read") else [source]
    if not items:
        raise InputError("No log was given.")
    tables: list[Table] = []
    seen: set[str] = set()
    for number, item in enumerate(items, 1):
        if isinstance(item, str | os.PathLike):
            for name in expand(item):
                if os.path.realpath(name) in seen:
                    raise InputError(f"{name} is named twice, so its rows would count twice. Name it once.")
                seen.add(os.path.realpath(name))
                tables.append(file_table(store(name), dialect))
        elif hasattr(item, "readline"):
            tables.append(file_table(Stored(str(getattr(item, "name", "the open file")), item), dialect))
        else:
            tables.append(frame_table(item, "the frame" if len(items) == 1 else f"frame {number}"))
    return Tables(tables, dialect)
