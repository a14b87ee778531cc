"""The rows of several files in one frame, with their labels as codes, which are quicker to sift and hash than text."""

import polars as pl

from foretell.reading.coding import Coded
from foretell.reading.tables.labels import encode, is_text


def stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Frames end to end. Where any has a column of text, it becomes codes into the labels that are in use."""
    for key in frames[0].columns:
        if any(is_text(frame.schema[key]) for frame in frames):
            columns = as_enums([Coded(*encode(frame[key])) for frame in frames])
            frames = [frame.with_columns(cells.alias(key)) for frame, cells in zip(frames, columns, strict=True)]
    return pl.concat([frame.select(frames[0].columns) for frame in frames], how="vertical_relaxed")


def as_enums(columns: list[Coded]) -> list[pl.Series]:
    """The columns in one type, which holds the labels of all."""
    labels = [column.values.cast(pl.String) for column in columns]
    dtype = pl.Enum(pl.concat(labels).unique(maintain_order=True))
    return [Coded(column.codes, text.cast(dtype)).cells() for column, text in zip(columns, labels, strict=True)]
