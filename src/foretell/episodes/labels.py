"""The map between the labels of states and their indices."""

from __future__ import annotations

import unicodedata
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from foretell.kernels.compiling import Indices, Offsets


class Labels:
    """The distinct states of a log. Row i of `frame` describes state i, in the user's own columns.

    A state's key is its cell, or the tuple of its cells where there are several columns. States that came as other
    Python objects keep those as `objects`, and `frame` shows their text.
    """

    def __init__(self, frame: pl.DataFrame, objects: list[Hashable] | None = None) -> None:
        self.frame = frame
        self.objects = objects

    @classmethod
    def from_keys(cls, keys: Sequence[Hashable], columns: Sequence[str] = ("state",)) -> Labels:
        """Labels for distinct Python objects."""
        plain = [key.item() if isinstance(key, np.generic) else key for key in keys]
        if len(columns) > 1 and all(isinstance(key, tuple) and len(key) == len(columns) for key in plain):
            return cls(pl.DataFrame(plain, schema=list(columns), orient="row", infer_schema_length=None))
        name = columns[0] if len(columns) == 1 else "state"
        kinds = set(map(type, plain))
        if len(kinds) == 1 and kinds <= {str, int, float, bool}:
            column = pl.Series(name, plain, strict=False)
            if not column.has_nulls():
                return cls(column.to_frame())
        return cls(pl.Series(name, [str(key) for key in plain], pl.String).to_frame(), plain)

    @classmethod
    def numbered(cls, size: int) -> Labels:
        """Labels for states that are known only by their indices."""
        return cls(pl.DataFrame({"state": np.arange(size)}))

    def __len__(self) -> int:
        return self.frame.height

    @cached_property
    def keys(self) -> list[Hashable]:
        """Each state as a Python object."""
        if self.objects is not None:
            return self.objects
        return self.frame.to_series().to_list() if self.frame.width == 1 else list(self.frame.rows())

    def text(self) -> pl.Series:
        """Each state in one string, for people to read."""
        cells = pl.all().cast(pl.String).fill_null("–")
        return self.frame.select(pl.concat_str(cells, separator=", ").alias("state")).to_series()

    def find(self, key: Hashable) -> int | None:
        """The index of a state. Labels read from a file are text, so 2 also finds "2"."""
        index = self._by_key.get(key)
        return self._by_text.get(_as_text(key)) if index is None and self.objects is None else index

    def locate(self, other: Labels) -> Indices:
        """Where each of `other`'s states stands among these, or -1."""
        if self.objects is not None or other.objects is not None:
            found = (self.find(key) for key in other.keys)
            return np.fromiter((-1 if index is None else index for index in found), np.int32, len(other))
        ours, theirs = _comparable(self.frame, other.frame)
        joined = theirs.join(
            ours.with_row_index("index"), on=ours.columns, how="left", nulls_equal=True, maintain_order="left"
        )
        return joined["index"].cast(pl.Int32).fill_null(-1).to_numpy(writable=True)

    def union(self, other: Labels) -> tuple[Labels, Indices]:
        """These states followed by those that only `other` has, and where each of `other`'s then stands."""
        places = self.locate(other)
        new = np.flatnonzero(places < 0)
        places[new] = len(self) + np.arange(len(new))
        if not len(new):
            return self, places
        added = other.take(new)
        if self.objects is not None or other.objects is not None:
            return Labels.from_keys(self.keys + added.keys, self.frame.columns), places
        renamed = added.frame.rename(dict(zip(added.frame.columns, self.frame.columns, strict=True)))
        return Labels(pl.concat([self.frame, renamed], how="vertical_relaxed", rechunk=True)), places

    def take(self, indices: Indices | Offsets) -> Labels:
        """The states at `indices`, in that order."""
        return Labels(self.frame[indices], None if self.objects is None else [self.objects[i] for i in indices])

    def natural_order(self) -> Offsets:
        """The indices that sort the states: numbers as numbers, even in text, and bins from low to high."""
        keys = []
        for column in self.frame.iter_columns():
            if column.dtype == pl.String:
                keys.append(column.cast(pl.Float64, strict=False).fill_null(np.inf).set(column.is_null(), -np.inf))
            keys.append(column)
        frame = pl.DataFrame({str(i): key for i, key in enumerate(keys)})
        return frame.select(pl.arg_sort_by(frame.columns)).to_series().to_numpy().astype(np.int64)

    def snapshot(self) -> dict[str, Any]:
        """What to save; `Labels(**snapshot)` restores it."""
        return {"frame": self.frame, "objects": self.objects}

    @cached_property
    def _by_key(self) -> dict[Hashable, int]:
        return {key: index for index, key in enumerate(self.keys)}

    @cached_property
    def _by_text(self) -> dict[Hashable, int]:
        return {_as_text(key): index for index, key in enumerate(self.keys)}


def _as_text(key: Hashable) -> Hashable:
    if isinstance(key, tuple):
        return tuple(map(_as_text, key))
    return None if key is None else unicodedata.normalize("NFC", str(key).strip())


def _comparable(first: pl.DataFrame, second: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Both frames with their columns named by position, and as text wherever their types differ."""
    common = [a if a == b else pl.String for a, b in zip(first.dtypes, second.dtypes, strict=True)]
    columns = [pl.nth(i).cast(dtype).alias(str(i)) for i, dtype in enumerate(common)]
    return first.select(columns), second.select(columns)
