"""The wanted columns of every table, filtered and typed, chunk by chunk."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

import polars as pl

from foretell.errors import InputError
from foretell.reading.tables.cells import Cells, holds_times
from foretell.reading.tables.columns import Column, Kind
from foretell.reading.tables.frames import Typed
from foretell.reading.tables.labels import is_text, new_categories
from foretell.reading.tables.numbers import plain_numbers
from foretell.reading.tables.pieces import frame_of
from foretell.reading.tables.rows import FILE_STRIDE, FILTERED, Rows
from foretell.reading.tables.spellings import Spellings
from foretell.reading.tables.table import SAMPLE_ROWS, Chunk, Table
from foretell.reading.tables.totals import without_totals
from foretell.reading.tables.where import Where
from foretell.wording import quoted


class Loader:
    """Settles the types that all files must share, and then reads any of them."""

    def __init__(
        self, tables: Sequence[Table], spellings: Spellings, wanted: Mapping[str, Column], where: str | None
    ) -> None:
        self._tables, self._spellings, self._where = tables, spellings, where
        self.sources = tuple(table.name for table in tables)
        self.wanted = {key: column._replace(name=tables[0].require(column.name)) for key, column in wanted.items()}
        self.dtypes = {key: self._shared_type(column) for key, column in self.wanted.items()}

    def parts(self, file: int, rows: int | None = None, section: Table | None = None) -> Iterator[Rows]:
        """The rows of one file, or of a section of it, in order."""
        table = section or self._tables[file]
        names = {key: table.require(column.name) for key, column in self.wanted.items()}
        where = Where(self._where, table, self._spellings.pattern) if self._where else None
        ids, labels = self._naming_columns(table, names)
        hints = dict.fromkeys(ids) | self._hints(table, names) | dict.fromkeys(where.columns if where else ())
        for chunk, left_out in without_totals(table, table.chunks(hints, rows), ids, labels):
            if where:
                kept = where.holds(partial(self._cells, table, chunk), chunk.frame.height)
                left_out[FILTERED] = len(kept) - int(kept.sum())
                chunk = chunk.keep(kept)
            typed = [
                self._cells(table, chunk, name).checked(self.wanted[key], self.dtypes[key]).alias(key)
                for key, name in names.items()
            ]
            numbers, base = chunk.numbers, file * FILE_STRIDE
            span = range(base + numbers.start, base + numbers.stop) if isinstance(numbers, range) else base + numbers
            yield Rows(frame_of(typed), [span], self.sources, self.wanted, +left_out)

    def nothing(self) -> Rows:
        """No rows."""
        return Rows(pl.DataFrame(), [], self.sources, self.wanted)

    def settle_spellings(self) -> None:
        """Read the top of each table, so that copies of this loader agree on how its dates and numbers are meant."""
        for file, table in enumerate(self._tables):
            top = Typed(table.name, table.sample)
            top.points_are_decimal = table.points_are_decimal
            with suppress(InputError):  # it is raised again, with its true row number, when the table is read
                list(self.parts(file, section=top))

    def no_rows(self, left_out: Counter[str]) -> InputError:
        """The error for a log of which nothing is left."""
        name = self.sources[0] if len(self.sources) == 1 else "The log"
        if left_out[FILTERED]:
            return InputError(f"{name} has no rows for which --where {quoted(self._where, 200)} is true.")
        return InputError(f"{name} has no rows below its header.")

    def _cells(self, table: Table, chunk: Chunk, name: str) -> Cells:
        return Cells(chunk.frame.get_column(name), table, chunk.numbers, self._spellings)

    def _shared_type(self, column: Column) -> pl.DataType | None:
        samples = [table.sample[table.require(column.name)] for table in self._tables]
        samples = [sample for sample in samples if len(sample)] or samples
        dtypes = {sample.dtype for sample in samples}
        if column.kind is Kind.ORDER:
            return (
                pl.Datetime("us") if any(holds_times(each, self._spellings.pattern) for each in samples[:20]) else None
            )
        if column.kind not in (Kind.ID, Kind.LABEL, Kind.RAW):
            return None
        if len(dtypes) == 1 and (column.kind is Kind.RAW or not any(map(is_text, dtypes))):
            return None
        if all(dtype.is_integer() for dtype in dtypes):
            return pl.Int64()
        if all(dtype.is_numeric() for dtype in dtypes):
            return pl.Float64()
        if column.kind is not Kind.LABEL:
            return pl.String()
        # Polars is slower than `labels.Encoder` at finding the distinct cells of text, unless they are listed already
        # and number no more than a few thousand.
        listed = any(table.lists_labels for table in self._tables) and samples[0].n_unique() < 0.9 * SAMPLE_ROWS
        return new_categories() if listed or dtypes != {pl.String} else pl.String()

    def _hints(self, table: Table, names: Mapping[str, str]) -> dict[str, pl.DataType | None]:
        hints: dict[str, pl.DataType | None] = {}
        for key, name in names.items():
            hints[name] = None if name in hints else self._hint(table, table.sample[name], key)
        return hints

    def _hint(self, table: Table, sample: pl.Series, key: str) -> pl.DataType | None:
        kind, dtype = self.wanted[key].kind, self.dtypes[key]
        if kind is Kind.LABEL:
            return dtype
        if sample.dtype != pl.String or dtype is not None or kind in (Kind.ID, Kind.RAW, Kind.LOOSE_TIME):
            return None
        points = self._spellings.trusts_points(table, sample.name)
        if (kind in (Kind.ORDER, Kind.FLAG) or not points) and plain_numbers(sample, pl.Int64) is not None:
            return pl.Int64()
        return pl.Float64() if points and plain_numbers(sample, pl.Float64) is not None else None

    def _naming_columns(self, table: Table, names: Mapping[str, str]) -> tuple[list[str], list[str]]:
        """The columns of ids and of labels. Where no id is wanted, a totals row is named in the first column."""
        ids, labels = ([names[k] for k, c in self.wanted.items() if c.kind is kind] for kind in (Kind.ID, Kind.LABEL))
        first = table.columns[0]
        if labels and not ids and first not in names.values() and table.sample.schema[first] == pl.String:
            ids = [first]
        return ids, labels
