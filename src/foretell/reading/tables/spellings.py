"""1,234 and 01/02/2024 can be read in two ways. The first cell of the column that allows only one decides."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from foretell.errors import InputError
from foretell.reading.tables.numbers import COMMA, POINT, comma_numbers, number_readings, plain_numbers
from foretell.reading.tables.table import Dialect, Table
from foretell.reading.tables.times import DAY_FIRST, MONTH_FIRST, has_zone, spelling_of, time_readings, with_format
from foretell.wording import quoted

Readings = dict[str, pl.Series]
_CHUNK_ROWS = 1_000_000


class AmbiguousCell(Exception):
    """No cell of the column tells which way the one at `index` is meant."""

    def __init__(self, index: int, problem: str) -> None:
        self.index, self.problem = index, problem


class Spellings:
    """Decisions are kept, so a log read in chunks is understood as one read whole."""

    def __init__(self, tables: Sequence[Table], dialect: Dialect) -> None:
        if dialect.decimal not in (None, POINT, COMMA):
            raise InputError(f'--decimal must be "." or ",", not {quoted(dialect.decimal)}.')
        self._tables, self._dialect = tables, dialect
        self._marks: dict[tuple[str, str], str | None] = {}
        self.orders: dict[str, str | None] = {}
        self._zoned: dict[str, bool] = {}
        given = dialect.date_format
        self.pattern = None if given in (None, DAY_FIRST, MONTH_FIRST) else given
        if self.pattern is not None and "%" not in self.pattern:
            raise InputError(
                f'--date-format must be {DAY_FIRST}, {MONTH_FIRST} or a pattern such as "%d/%m/%Y %H:%M", '
                f"not {quoted(given)}."
            )

    def trusts_points(self, table: Table, column: str) -> bool:
        """Whether cells that a program could have written may be read as a program would."""
        mark = self._dialect.decimal or self._marks.get((table.name, column))
        return mark == POINT or (mark is None and table.points_are_decimal)

    def saw_points(self, table: Table, numbers: pl.Series) -> bool:
        """Record that `numbers` were read with decimal points. False if that contradicts an earlier cell."""
        key = (table.name, numbers.name)
        if self._marks.get(key) == POINT or not any(map(_has_fractions, numbers.get_chunks())):
            return True
        self._marks[key] = self._marks.get(key) or POINT
        return self._marks[key] == POINT

    def numbers(self, table: Table, text: pl.Series) -> pl.Series:
        """Text as Float64, null where it is not a number."""
        plain = plain_numbers(text, pl.Float64) if self.trusts_points(table, text.name) else None
        if plain is not None and self.saw_points(table, plain):
            return plain
        key = (table.name, text.name)
        if (self._dialect.decimal or self._marks.get(key)) == COMMA and (plain := comma_numbers(text)) is not None:
            return plain
        readings = number_readings(text)
        if self._dialect.decimal or (differ := _first_difference(readings)) is None:
            return readings[self._dialect.decimal or POINT]
        if key not in self._marks:
            self._marks[key] = _evidence(readings) or _search([table], text.name, number_readings) or _neighbours(table)
        if mark := self._marks[key] or (POINT if table.points_are_decimal and COMMA not in text[differ] else None):
            return readings[mark]
        raise AmbiguousCell(
            differ, 'in which the mark may be a decimal or a thousands mark. Give --decimal "." or --decimal ","'
        )

    def times(self, text: pl.Series, guess: bool = False) -> pl.Series:
        """Text as Datetime, null where it is not a time."""
        if self.pattern is not None:
            return with_format(text.str.strip_chars(), self.pattern)
        name = text.name.casefold()
        if name not in self._zoned and (spelt := next(filter(None, map(spelling_of, text.drop_nulls().head(5))), None)):
            self._zoned[name] = has_zone(spelt)
        if order := self._dialect.date_format or self.orders.get(name):
            return time_readings(text, (order,), self._zoned.get(name))[order]
        read = partial(time_readings, orders=(DAY_FIRST, MONTH_FIRST), zoned=self._zoned.get(name))
        readings = read(text)
        if (differ := _first_difference(readings)) is None:
            return readings[DAY_FIRST]
        if name not in self.orders:
            self.orders[name] = _evidence(readings) or _search(self._tables, text.name, read)
        if order := self.orders[name] or (MONTH_FIRST if guess else None):
            return readings[order]
        raise AmbiguousCell(
            differ,
            "and no date in it tells whether the day or the month comes first. "
            f"Give --date-format {DAY_FIRST} or --date-format {MONTH_FIRST}",
        )


def _has_fractions(numbers: pl.Series) -> bool:
    cells = numbers.to_numpy()
    return bool((cells > np.floor(cells)).any())


def _first_difference(readings: Readings) -> int | None:
    one, other = readings.values()
    differs = None if one is other else one.ne_missing(other)
    return differs.arg_max() if differs is not None and differs.any() else None


def _evidence(readings: Readings) -> str | None:
    (name, one), (other_name, other) = readings.items()
    telling = (one.is_null() != other.is_null()).arg_true()
    return None if telling.is_empty() else other_name if one[telling[0]] is None else name


def _search(tables: Sequence[Table], column: str, read: Callable[[pl.Series], Readings]) -> str | None:
    return next(filter(None, (_evidence(read(text)) for text in text_chunks(tables, column))), None)


def _neighbours(table: Table) -> str | None:
    """The decimal mark of the table's other columns of numbers, if they agree."""
    columns = (column for column in table.sample.iter_columns() if column.dtype == pl.String)
    marks = set()
    for column in columns:
        readings = number_readings(column)
        if (mark := _evidence(readings)) and readings[mark].null_count() == column.null_count():
            marks.add(mark)
    return marks.pop() if len(marks) == 1 else None


def text_chunks(tables: Sequence[Table], column: str) -> Iterator[pl.Series]:
    """All of a column, from those tables that hold it as text."""
    for table in tables:
        if (name := table.find(column)) is not None and table.sample.schema[name] == pl.String:
            yield from (chunk.frame[name] for chunk in table.chunks({name: None}, _CHUNK_ROWS))
