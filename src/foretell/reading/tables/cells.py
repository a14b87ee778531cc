"""A column's cells, converted to the kind that is wanted."""

from dataclasses import dataclass
from typing import NoReturn

import polars as pl

from foretell.errors import InputError
from foretell.kernels.compiling import Offsets
from foretell.reading.tables.columns import Column, Kind
from foretell.reading.tables.labels import encode, is_text, trimmed
from foretell.reading.tables.numbers import number_readings, plain_numbers, truths
from foretell.reading.tables.rows import empty_cell
from foretell.reading.tables.spellings import AmbiguousCell, Spellings
from foretell.reading.tables.table import Table
from foretell.reading.tables.times import spelling_of, with_format
from foretell.wording import quoted

_FIX = "Fix the cell, or filter the row with --where"
_EXPECTED = {
    Kind.NUMBER: f"which is not a number. {_FIX}",
    Kind.FLAG: f"which is neither true nor false. {_FIX}",
    Kind.OUTCOME: f"which is not a number, nor true or false. {_FIX}",
    Kind.ORDER: f"which is neither a number nor a date in a known spelling. {_FIX}, or give --date-format",
}
_NOT_A_TIME = (
    "which is not a date like the others (in its order of day and month, and in having a time zone or none). "
    "Fix the cell, or give --date-format"
)


@dataclass(frozen=True)
class Cells:
    """One column of one chunk. The conversions give null where a cell does not fit; `checked` refuses it."""

    raw: pl.Series
    table: Table
    row_numbers: range | Offsets
    spellings: Spellings

    def checked(self, column: Column, dtype: pl.DataType | None) -> pl.Series:
        """The cells as `column` wants them. `dtype` is what all of the log's files must give, where that matters."""
        if column.kind is Kind.RAW:
            return self.raw if dtype is None else self.raw.cast(dtype)
        if (stored := self.raw.dtype).is_nested() or stored.is_object():
            raise InputError(
                f"{self.table.name}: column {quoted(self.raw.name)} holds {stored.base_type()} values. "
                "Give each row a single number or text."
            )
        if column.kind is Kind.LOOSE_TIME:
            return self.times(guess=True)
        if column.kind in (Kind.ID, Kind.LABEL):
            typed = self.raw if stored == dtype and is_text(stored) else self._names(dtype)
        else:
            typed = self._converted(column.kind, dtype)
            self._refuse_misfits(typed, column, _NOT_A_TIME if dtype == pl.Datetime else _EXPECTED[column.kind])
        if typed.has_nulls() and not column.optional:
            raise empty_cell(self._place(typed.is_null().arg_true()[0]), self.raw.name)
        return typed

    def numbers(self, whole: bool = False) -> pl.Series:
        """Float64, or if `whole` and every cell allows, Int64, which keeps all 19 digits."""
        raw = self.raw
        if isinstance(raw.dtype, pl.Int64) and whole:
            return raw
        if is_text(raw.dtype):
            text = raw.cast(pl.String)
            if whole and (integers := plain_numbers(text, pl.Int64)) is not None:
                return integers
            try:
                return self.spellings.numbers(self.table, text)
            except AmbiguousCell as cell:
                self._refuse(cell.index, cell.problem)
        if raw.dtype.is_temporal() or raw.dtype == pl.Binary or raw.dtype.is_nested():
            return raw.clear(len(raw)).cast(pl.Null).cast(pl.Float64)
        parsed_from_text = raw.dtype.is_float() and self.table.sample.schema[raw.name] == pl.String
        if parsed_from_text and not self.spellings.saw_points(self.table, raw):
            self._refuse((raw != raw.floor()).arg_true()[0], "but earlier cells have decimal commas. Give --decimal")
        return raw.cast(pl.Int64, strict=False) if whole and raw.dtype.is_integer() else raw.cast(pl.Float64)

    def flags(self) -> pl.Series:
        """Boolean."""
        if self.raw.dtype == pl.Boolean:
            return self.raw
        if not is_text(self.raw.dtype):
            return self.numbers().replace_strict({0.0: False, 1.0: True}, default=None, return_dtype=pl.Boolean)
        codes, labels = encode(self.raw)
        return truths(labels).extend_constant(None, 1).gather(codes)  # code −1 counts from the end

    def times(self, guess: bool = False) -> pl.Series:
        """Datetime without a zone."""
        raw = self.raw
        if isinstance(raw.dtype, pl.Datetime):
            naive = raw.dt.convert_time_zone("UTC").dt.replace_time_zone(None) if raw.dtype.time_zone else raw
            return naive.dt.cast_time_unit("us") if raw.dtype.time_unit == "ms" else naive
        if raw.dtype == pl.Date:
            return raw.cast(pl.Datetime("us"))
        if raw.dtype.is_temporal():
            return raw.cast(pl.Duration("us")).cast(pl.Int64).cast(pl.Datetime("us"))
        try:
            return self.spellings.times(raw.cast(pl.String), guess)
        except AmbiguousCell as cell:
            self._refuse(cell.index, cell.problem)

    def _names(self, dtype: pl.DataType | None) -> pl.Series:
        names = self.raw.fill_nan(None) if self.raw.dtype.is_float() else self.raw
        if names.dtype == pl.Binary:
            names = names.bin.encode("hex")
        elif names.dtype == pl.Duration:
            names = names.dt.to_string("polars")
        if dtype is None or names.dtype == dtype:
            return names
        return (names.cast(pl.String) if is_text(dtype) and not is_text(names.dtype) else names).cast(dtype)

    def _converted(self, kind: Kind, dtype: pl.DataType | None) -> pl.Series:
        if kind is Kind.FLAG:
            return self.flags()
        if dtype == pl.Datetime:
            return self.times()
        if kind is Kind.OUTCOME and is_text(self.raw.dtype):
            words = self.flags().cast(pl.Float64)
            return words if words.null_count() == self.raw.null_count() else self.numbers().fill_null(words)
        return self.numbers(whole=kind is Kind.ORDER)

    def _refuse_misfits(self, typed: pl.Series, column: Column, problem: str) -> None:
        if typed.null_count() > self.raw.null_count():
            lost = (typed.is_null() & self.raw.is_not_null()).arg_true()
            if is_text(self.raw.dtype):
                lost = lost.filter(trimmed(self.raw.gather(lost)).is_not_null())
            if len(lost):
                self._refuse(lost[0], problem)
        # One sum is cheaper than a test of every cell, and is finite only if they all are.
        if typed.dtype.is_float() and not abs(float(typed.sum())) < float("inf"):
            wrong = (~typed.is_finite()).arg_true()
            if len(wrong):
                self._refuse(wrong[0], f"which is not a finite number. {_FIX}")

    def _place(self, index: int) -> str:
        return f"{self.table.name}, row {self.row_numbers[index]}"

    def _refuse(self, index: int, problem: str) -> NoReturn:
        cell = self.raw[index]
        shown = "NaN" if cell != cell else cell
        raise InputError(f"{self._place(index)}: column {quoted(self.raw.name)} holds {quoted(shown)}, {problem}.")


def holds_times(sample: pl.Series, pattern: str | None) -> bool:
    """Whether a column is one of dates or times, judging by most of its first cells."""
    if sample.dtype.is_temporal():
        return True
    if not (is_text(sample.dtype) or (pattern and sample.dtype.is_integer())):
        return False
    cells = trimmed(sample.head(200)).drop_nulls().head(5)
    if pattern and with_format(cells, pattern).is_not_null().any():
        return True
    return 2 * sum(spelling_of(cell) is not None for cell in cells) >= max(len(cells), 1)


def are_numbers(cells: pl.Series) -> bool:
    """Whether every cell that is not blank is a number."""
    if not is_text(cells.dtype):
        return cells.dtype.is_numeric()
    text = cells.cast(pl.String)
    if plain_numbers(text, pl.Float64) is not None:
        return True
    text = trimmed(text.unique()).drop_nulls()
    return any(not reading.has_nulls() for reading in number_readings(text).values())
