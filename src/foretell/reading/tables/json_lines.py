"""JSON Lines, and JSON arrays of rows. Every value is taken as text, as in a CSV."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from foretell.errors import InputError
from foretell.reading.tables.blocks import blocks, decoding
from foretell.reading.tables.frames import Typed
from foretell.reading.tables.stored import Stored
from foretell.reading.tables.table import SAMPLE_ROWS, Chunk, Dialect, Hints, Table, reading
from foretell.wording import quoted

_FEW_KEYS = 30
_REFUSALS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


class JsonLines(Table):
    """One object per line. The columns are all of the keys that any line has."""

    def __init__(self, stored: Stored, dialect: Dialect) -> None:
        self.name, self.stored, self.encoding = stored.name, stored, dialect.encoding
        self.shareable = stored.path is not None
        keys: dict[str, None] = {}
        self._lines = 0
        for block, number in self._blocks():
            if not _has_only(block, keys):
                keys |= dict.fromkeys(self._keys_in(block, number))
            self._lines = number + block.count(b"\n")
        super().__init__(stored.name, list(keys))
        self._keys = dict(zip(self.columns, keys, strict=True))
        if not keys:
            raise InputError(f"{stored.name} has no rows.")
        self.sample = next(self.chunks(dict.fromkeys(self.columns))).frame.head(SAMPLE_ROWS)

    def estimated_rows(self) -> int:
        return self._lines

    def chunks(self, hints: Hints, rows: int | None = None) -> Iterator[Chunk]:
        for block, number in self._blocks():
            keys = [self._keys[name] for name in hints]
            try:
                frame = pl.read_ndjson(block, schema=dict.fromkeys(keys, pl.String))
            except _REFUSALS:
                frame = _text_frame(self._objects(block, number), keys)
            frame.columns = list(hints)
            if frame.height == block.count(b"\n") + (not block.endswith(b"\n")):
                yield Chunk(frame, range(number, number + frame.height))
            else:
                yield Chunk(frame, number + np.flatnonzero([bool(line.strip()) for line in block.split(b"\n")]))

    def _blocks(self) -> Iterator[tuple[bytes, int]]:
        number = 1
        with reading(self.name, "JSON Lines"):
            for block in blocks(self.stored, self.encoding, quoting=False):
                if not block.isspace():
                    yield block, number
                number += block.count(b"\n")

    def _keys_in(self, block: bytes, number: int) -> list[str]:
        try:
            return pl.scan_ndjson(block, infer_schema_length=None).collect_schema().names()
        except _REFUSALS:
            return [key for row in self._objects(block, number) for key in row]

    def _objects(self, block: bytes, number: int) -> list[dict[str, Any]]:
        """Python's parser takes NaN and a key of mixed types, which Polars' does not, and can name a broken line."""
        with decoding(self.name, self.encoding):
            lines = enumerate(block.decode().split("\n"), number)
        return [self._object(line, at) for at, line in lines if line.strip()]

    def _object(self, line: str, number: int) -> dict[str, Any]:
        with suppress(ValueError, RecursionError):
            if isinstance(row := json.loads(line), dict):
                return row
        raise InputError(f"{self.name}, row {number}: {quoted(line)} is not a JSON object. Write one on each line.")


def _has_only(block: bytes, keys: Collection[str]) -> bool:
    """A proof, much quicker than parsing, that a block has no other key: these account for all that look like one."""
    if not 0 < len(keys) <= _FEW_KEYS or b'" :' in block:
        return False
    return block.count(b'":') == sum(block.count(f'"{key}":'.encode()) for key in keys)


def json_array(stored: Stored, dialect: Dialect) -> Table:
    """An array of objects, as `--format json` writes."""
    with reading(stored.name, "JSON", ValueError, RecursionError, LookupError), decoding(stored.name, dialect.encoding):
        rows = json.loads(stored.read().decode(dialect.encoding or "utf-8-sig"))
        if not rows or not all(isinstance(row, dict) for row in rows):
            raise InputError(f"{stored.name} has no rows: a JSON log is an array of objects, one for each row.")
        frame = _text_frame(rows, dict.fromkeys(key for row in rows for key in row))
    return Typed(stored.name, frame, first_row=1)


def _text_frame(rows: list[dict[str, Any]], keys: Iterable[str]) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(key, [_as_text(row.get(key)) for row in rows], pl.String) for key in keys])


def _as_text(value: Any) -> str | None:
    if isinstance(value, str):
        return value
    return None if value is None or value != value else json.dumps(value)
