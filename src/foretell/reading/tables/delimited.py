"""CSV and its relatives."""

import csv
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice

import polars as pl

from foretell.errors import InputError
from foretell.kernels.threads import two_at_a_time
from foretell.reading.tables.blocks import blocks, decoding
from foretell.reading.tables.filler import without_filler
from foretell.reading.tables.header import ROWS_SEARCHED, choose_separator, find_header, records
from foretell.reading.tables.stored import Stored
from foretell.reading.tables.table import SAMPLE_ROWS, Chunk, Dialect, Hints, Table, reading
from foretell.wording import quoted


class Delimited(Table):
    """Each block is parsed straight into the wanted types. One that is not clean is read again, as text."""

    def __init__(self, stored: Stored, dialect: Dialect) -> None:
        self.stored, self.encoding = stored, dialect.encoding
        self.shareable = stored.path is not None
        with reading(stored.name, "text", csv.Error), decoding(stored.name, self.encoding):
            first = next(blocks(stored, self.encoding, quoting=True), b"")
            text = first.decode()
            self.separator = choose_separator(text, dialect.separator)
            top = list(islice(records(text, self.separator), ROWS_SEARCHED))
            if top and top[0] and top[0][0].lower().startswith("sep="):
                top[0] = []
            if (at := find_header(top)) is None:
                raise InputError(f"{stored.name} is empty: it has no header and no rows.")
            reader = records(text, self.separator)
            self.header = next(islice(reader, at, None))
        while not self.header[-1].strip() and not any("".join(row[len(self.header) - 1 :]).strip() for row in top[at:]):
            self.header.pop()
        super().__init__(stored.name, self.header)
        self.points_are_decimal = self.separator != ";"
        self._first_row = at + 2
        self._skipped = len(b"".join(first.splitlines(keepends=True)[: reader.line_num]))
        self._padded_quotes = bool(re.search(f'{re.escape(self.separator)} +"', text))
        body = self._carefully(first[self._skipped :], self._first_row)
        self._row_bytes = len(first) / (body.frame.height + 1)
        self.sample = without_filler(body, self.header).frame.head(SAMPLE_ROWS)

    def estimated_rows(self) -> int:
        return int(self.stored.unpacked_size() / self._row_bytes)

    def chunks(self, hints: Hints, rows: int | None = None) -> Iterator[Chunk]:
        number = self._first_row
        for block, frame in self._parsed(hints):
            if frame is not None:
                yield Chunk(frame, range(number, number + frame.height))
                number += frame.height
                continue
            whole = self._carefully(block, number)
            number += whole.frame.height
            kept = without_filler(whole, self.header)
            yield Chunk(kept.frame.select(*hints), kept.numbers)

    def _parsed(self, hints: Hints) -> Iterator[tuple[bytes, pl.DataFrame | None]]:
        """Each block, and its columns if it is clean. The first is small, and all of a small file."""
        with reading(self.name, "text"), closing(blocks(self.stored, self.encoding, quoting=True)) as source:
            yield next(source)[self._skipped :], None
            yield from two_at_a_time(lambda block: self._quickly(block, hints), source)

    def _scan(self, block: bytes, hints: Hints) -> pl.DataFrame | None:
        """Some columns, or None if the block is malformed. A spare column catches rows that are too long."""
        if self._padded_quotes:
            return None
        schema = {str(at): hints.get(name) or pl.String() for at, name in enumerate(self.columns)}
        spare = {"spare": pl.Boolean()}
        scan = pl.scan_csv(
            block,
            has_header=False,
            separator=self.separator,
            schema=schema | spare,
            missing_columns="insert",
            raise_if_empty=False,
        )
        places = {name: str(at) for at, name in enumerate(self.columns)}
        with suppress(pl.exceptions.PolarsError):
            frame = scan.select(*(places[name] for name in hints), *spare).collect()
            if frame["spare"].null_count() == frame.height:
                return frame.drop("spare").rename({places[name]: name for name in hints})
        return None

    def _quickly(self, block: bytes, hints: Hints) -> tuple[bytes, pl.DataFrame | None]:
        frame = self._scan(block, hints)
        return block, None if frame is None or self._may_hold_filler(frame) else frame

    def _may_hold_filler(self, frame: pl.DataFrame) -> bool:
        full = [column for column in frame.iter_columns() if not column.has_nulls()]
        if any(column.dtype.is_numeric() for column in full):
            return False
        if not full or len(full) < frame.width:
            return True
        return any(column.is_in([self.header[self.columns.index(column.name)], ""]).any() for column in full[-1:])

    def _carefully(self, block: bytes, number: int) -> Chunk:
        """Every column as text. Python's reader takes over where quotes are irregular or a row is too long."""
        frame = self._scan(block, dict.fromkeys(self.columns))
        if frame is None:
            with decoding(self.name, self.encoding):
                rows = list(self._rows(block.decode(), number))
            frame = pl.DataFrame(rows, schema=dict.fromkeys(self.columns, pl.String), orient="row")
        return Chunk(frame, range(number, number + frame.height))

    def _rows(self, text: str, number: int) -> Iterator[list[str | None]]:
        width = len(self.columns)
        if self._padded_quotes:
            text = re.sub(f'" +(?={re.escape(self.separator)}|\r?$)', '"', text, flags=re.MULTILINE)
        try:
            for row in records(text, self.separator, strict=True):
                if extra := "".join(row[width:]).strip():
                    raise InputError(
                        f"{self.name}, row {number}: there are {len(row)} cells under {width} column names, ending in "
                        f"{quoted(extra)}. Put quotes around a cell that holds {quoted(self.separator)}, "
                        "or give --separator."
                    )
                yield [cell or None for cell in row[:width]] + [None] * (width - len(row))
                number += 1
        except csv.Error as error:
            raise InputError(
                f"{self.name}, row {number}: a quote is not closed, or text follows it ({error}). "
                'Inside a quoted cell, write a quote as "".'
            ) from error
