"""Tables whose columns already have types: Parquet, and pandas, Polars and Arrow frames."""

import copy
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import polars as pl

from foretell.errors import InputError, import_extra
from foretell.reading.tables.pieces import pieces
from foretell.reading.tables.table import SAMPLE_ROWS, Chunk, Hints, Table, reading


class Typed(Table):
    """A Polars frame, or a query that gives one."""

    form = "a table"

    def __init__(self, name: str, frame: pl.DataFrame | pl.LazyFrame, first_row: int = 0) -> None:
        self._frame, self._first_row = frame, first_row
        self.in_memory = isinstance(frame, pl.DataFrame)
        self._height: int | None = None
        with reading(name, self.form):
            super().__init__(name, frame.collect_schema().names())
            self.sample = frame.lazy().head(SAMPLE_ROWS).collect()
        self.sample.columns = list(self.columns)

    def estimated_rows(self) -> int:
        if self._height is None:
            with reading(self.name, self.form):
                self._height = int(self._frame.lazy().select(pl.len()).collect().item())
        return self._height

    def sections(self, rows: int | None) -> list[Any]:
        height = self.estimated_rows()
        return [self._section(start, min(rows, height - start)) for start in range(0, height, rows)] if rows else [self]

    def _section(self, start: int, rows: int) -> Table:
        section = copy.copy(self)
        section._frame, section._height = self._frame.slice(start, rows), rows
        section._first_row += start
        section.edges = _edges(start, rows, self.estimated_rows())
        return section

    def chunks(self, hints: Hints, rows: int | None = None) -> Iterator[Chunk]:
        number = self._first_row
        with reading(self.name, self.form):
            query = self._query(hints)
            for frame in self._parts(query, rows) if rows else self._all(query):
                yield Chunk(frame, range(number, number + frame.height))
                number += frame.height

    def _query(self, hints: Hints) -> pl.LazyFrame:
        """Text is turned into categories as it is read, which spares a pass over it."""
        columns = []
        for name, hint in hints.items():
            column = pl.nth(self.columns.index(name)).alias(name)
            as_categories = isinstance(hint, pl.Categorical) and self.sample.schema[name] == pl.String
            columns.append(column.cast(hint) if hint is not None and as_categories else column)
        return self._frame.lazy().select(columns)

    def _all(self, query: pl.LazyFrame) -> Iterable[pl.DataFrame]:
        return [query.collect()] if self.in_memory else pieces(query.collect_batches())

    def _parts(self, query: pl.LazyFrame, rows: int) -> Iterator[pl.DataFrame]:
        if isinstance(self._frame, pl.LazyFrame):
            return iter(query.collect_batches(chunk_size=rows))
        return query.collect().iter_slices(rows)


class Parquet(Typed):
    """A Parquet file. Its rows are counted from 1."""

    form = "Parquet"
    lists_labels = True

    def __init__(self, name: str, source: Path | bytes) -> None:
        super().__init__(name, pl.scan_parquet(source, glob=False, hive_partitioning=False), first_row=1)

    def _parts(self, query: pl.LazyFrame, rows: int) -> Iterator[pl.DataFrame]:
        return (query.slice(start, rows).collect() for start in range(0, self.estimated_rows(), rows))


class Pandas(Table):
    """A pandas frame. Only the columns in use are converted. Named levels of the index count as columns."""

    in_memory = True

    def __init__(self, name: str, frame: Any, first_row: int = 0, edges: tuple[int, ...] = (0, -1)) -> None:
        self._first_row, self.edges = first_row, edges
        named = [level for level in frame.index.names if level is not None and level not in frame.columns]
        self._frame = frame.reset_index(named) if named else frame
        super().__init__(name, [str(column) for column in self._frame.columns])
        self.sample = self._convert(self._frame.iloc[:SAMPLE_ROWS], dict.fromkeys(self.columns))

    def estimated_rows(self) -> int:
        return len(self._frame)

    def chunks(self, hints: Hints, rows: int | None = None) -> Iterator[Chunk]:
        size = rows or max(1, len(self._frame))
        for start in range(0, len(self._frame), size):
            frame = self._convert(self._frame.iloc[start : start + size], hints)
            yield Chunk(frame, range(self._first_row + start, self._first_row + start + frame.height))

    def _convert(self, frame: Any, hints: Hints) -> pl.DataFrame:
        return pl.DataFrame([_from_pandas(frame.iloc[:, self.columns.index(name)]).alias(name) for name in hints])


class DaskFrame(Table):
    """A Dask frame, read a partition at a time."""

    def __init__(self, name: str, frame: Any) -> None:
        self._frame = frame
        heads = (frame.partitions[at].map_partitions(_head).compute() for at in range(frame.npartitions))
        top = Pandas(name, next((head for head in heads if len(head)), frame._meta))
        super().__init__(name, top.columns)
        self.sample, self.repeated = top.sample, top.repeated

    def __getstate__(self) -> dict[str, Any]:
        """A worker is given its partition, and must not compute the others."""
        return vars(self) | {"_frame": None, "_starts": [0]}

    def estimated_rows(self) -> int:
        return self._starts[-1]

    def chunks(self, hints: Hints, rows: int | None = None) -> Iterator[Chunk]:
        for at, start in enumerate(self._starts[:-1]):
            yield from Pandas(self.name, self._frame.partitions[at].compute(), start).chunks(hints, rows)

    def sections(self, rows: int | None) -> list[Any]:
        delayed = import_extra("dask", "cluster").delayed
        frame, starts = (
            (self._frame, self._starts) if rows else (self._frame.repartition(npartitions=1), [0, len(self._frame)])
        )
        return [
            delayed(Pandas)(self.name, part, start, _edges(start, stop - start, starts[-1]))
            for part, (start, stop) in zip(frame.to_delayed(), pairwise(starts), strict=True)
        ]

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate(map(int, self._frame.map_partitions(len).compute()), initial=0))


def _head(partition: Any) -> Any:
    return partition.head(SAMPLE_ROWS)


def _edges(start: int, rows: int, height: int) -> tuple[int, ...]:
    return (0,) * (start == 0) + (-1,) * (start + rows == height)


def _from_pandas(column: Any) -> pl.Series:
    try:
        converted = pl.from_pandas(column.to_frame("cells")).to_series()
        if converted.dtype.base_type() not in (pl.Object, pl.Extension, pl.Struct):
            return converted
    except (ImportError, TypeError, ValueError, OverflowError, NotImplementedError, pl.exceptions.PolarsError):
        pass
    # Mixed objects, periods and intervals have no type in Polars, but their text serves.
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return pl.Series([None if empty else str(cell) for cell, empty in cells], dtype=pl.String)


def frame_table(source: Any, name: str) -> Table:
    """The table for a frame of any library."""
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return Typed(name, source)
    if type(source).__module__.startswith("dask") and hasattr(source, "columns"):
        return DaskFrame(name, source)
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return Pandas(name, source)
    if hasattr(source, "__arrow_c_stream__") or isinstance(source, dict):
        with reading(name, "a table", TypeError, ValueError):
            return Typed(name, pl.DataFrame(source))
    raise InputError(
        f"A log is a path, a glob, a list of them, or a pandas, Polars or Arrow frame, not {type(source).__name__}."
    )
