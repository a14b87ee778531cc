"""A table that comes in parts, as the bytes of CSV, JSON or Parquet."""

import io
from collections.abc import Iterable, Iterator
from contextvars import copy_context
from functools import partial
from itertools import chain, islice, repeat
from typing import BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from foretell.display.escaping import for_csv, for_json
from foretell.errors import InputError
from foretell.kernels.threads import two_at_a_time
from foretell.wording import quoted

_CHUNK_ROWS = 50_000


def encoded(frames: Iterable[pl.DataFrame], format: str) -> Iterator[bytes]:
    """The table as csv, tsv, json or jsonl."""
    chunks = (frame.slice(at, _CHUNK_ROWS) for frame in frames for at in range(0, frame.height or 1, _CHUNK_ROWS))
    if format == "json":
        return _json_array(two_at_a_time(_json_items, chunks))
    if format == "jsonl":
        return two_at_a_time(_json_lines, chunks)
    return two_at_a_time(partial(_delimited, separator="," if format == "csv" else "\t"), _with_header(chunks))


def _with_header(chunks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The header goes out as a row of data, so that it is made safe like one."""
    for first in islice(chunks, 1):
        for name, dtype in first.schema.items():
            if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
                raise InputError(f"Column {quoted(name)} holds {dtype}, which CSV cannot. Write a .parquet file.")
        yield from (pl.DataFrame([first.columns], orient="row"), first)
    yield from chunks


def _delimited(chunk: pl.DataFrame, separator: str) -> bytes:
    cells = for_csv(chunk.with_columns(pl.selectors.duration().dt.to_string()))
    cells.write_csv(text := io.BytesIO(), separator=separator, include_header=False)
    return text.getvalue()


def _json_lines(chunk: pl.DataFrame) -> bytes:
    chunk.write_ndjson(text := io.BytesIO())
    lines = text.getvalue()
    return lines if lines.isascii() else for_json(lines.decode()).encode()


def _json_items(chunk: pl.DataFrame) -> bytes:
    return _json_lines(chunk).replace(b"\n", b",\n")[:-2]


def _json_array(chunks: Iterable[bytes]) -> Iterator[bytes]:
    opening = b"[\n"
    for items in filter(None, chunks):
        yield from (opening, items)
        opening = b",\n"
    yield b"[]\n" if opening == b"[\n" else b"\n]\n"


def write_parquet(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """Polars cannot append to a Parquet file, but it can draw the parts from Python as it writes."""
    rest = iter(frames)
    first = next(rest, pl.DataFrame())
    # It draws them in a thread of its own, which would not know of the progress bar.
    context = copy_context()
    parts = chain([first], map(context.run, repeat(next), repeat(rest)))
    source = register_io_source(lambda *_: parts, schema=first.schema, validate_schema=True)
    try:
        source.sink_parquet(file, compression_level=1)
    except pl.exceptions.ComputeError as error:
        # Polars reports a full disk as an error of its own.
        raise OSError(str(error)) from error
