"""Typed rows that know where they came from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NoReturn

import numpy as np
import polars as pl

from foretell.errors import InputError
from foretell.kernels.compiling import Flags, Indices, Offsets
from foretell.reading.tables.columns import Column
from foretell.reading.tables.labels import Encoder
from foretell.wording import counted, quoted

FILE_STRIDE = 1 << 40
"""A row's position is its file's index times this, plus its number in that file."""
FILTERED = "filtered"


@dataclass(frozen=True, eq=False)
class Rows:
    """Some of a log's rows, with each wanted column under its key."""

    frame: pl.DataFrame
    spans: Sequence[range | Offsets]
    """The rows' positions, in runs, so that a clean file needs no array of them."""
    sources: tuple[str, ...]
    wanted: Mapping[str, Column]
    left_out: Counter[str] = field(default_factory=Counter)
    """How many rows were FILTERED, and under a phrase that names them, rows of totals and footers."""
    rims: frozenset[int] = frozenset()
    """Where these rows are a selection: positions among which are those of every file's first and last row."""

    @classmethod
    def join(cls, parts: Sequence[Rows]) -> Rows:
        """The parts end to end."""
        filled = [part for part in parts if len(part)] or parts[:1]
        return replace(
            parts[0],
            frame=pl.concat([part.frame for part in filled], how="vertical_relaxed", rechunk=False),
            spans=[span for part in filled for span in part.spans],
            left_out=sum((part.left_out for part in parts), Counter()),
            rims=frozenset().union(*(part.rims for part in parts)),
        )

    def __len__(self) -> int:
        return self.frame.height

    @cached_property
    def positions(self) -> Offsets:
        """A number for each row that rises through each file and from one file to the next."""
        positions, start = np.arange(len(self)), 0
        for span in self.spans:
            part, start = positions[start : start + len(span)], start + len(span)
            if isinstance(span, range):
                part += span.start + len(span) - start
            else:
                part[:] = span
        return positions

    def position(self, row: int) -> int:
        """One of the `positions`, without making them all."""
        return int(_cut(self.spans, row, row + 1)[0][0])

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out, in whole sentences."""
        return left_out_notes(self.left_out)

    def outline(self) -> Rows:
        """None of the rows, but all that a selection of them needs to know of the rest."""
        starts = np.unique(self.positions.searchsorted(np.arange(len(self.sources) + 1) * FILE_STRIDE))
        rims = self.rims or frozenset(self.positions[np.r_[starts[:-1], starts[1:] - 1]].tolist())
        return replace(self, frame=pl.DataFrame(), spans=[], rims=rims)

    def run_on(self, before: Offsets, after: Offsets) -> Flags:
        """For pairs of rows from two files, whether no row of the log stands between them."""
        adjacent: Flags = before + 1 == after
        if not self.rims:
            return adjacent
        rims = np.array(sorted(self.rims))
        at = np.minimum(rims.searchsorted(self.positions[before]), len(rims) - 2)
        adjacent &= (rims[at] == self.positions[before]) & (rims[at + 1] == self.positions[after])
        return adjacent

    def files(self) -> Indices:
        """Each row's index in `sources`."""
        if all(isinstance(span, range) for span in self.spans):
            firsts = np.array([span[0] // FILE_STRIDE if len(span) else 0 for span in self.spans], np.int32)
            return firsts.repeat([len(span) for span in self.spans])
        return (self.positions // FILE_STRIDE).astype(np.int32)

    def place(self, row: int) -> str:
        """Where a row is, such as `log.csv, row 14`."""
        file, number = divmod(self.position(row), FILE_STRIDE)
        return f"{self.sources[file]}, row {number}"

    def column_name(self, key: str) -> str:
        """The user's name for a column."""
        return self.wanted[key].name

    def take(self, chosen: Flags | Offsets | Indices | slice) -> Rows:
        """Some of the rows, by mask, index or slice."""
        if isinstance(chosen, slice):
            return replace(self, frame=self.frame[chosen], spans=_cut(self.spans, *chosen.indices(len(self))[:2]))
        frame = self.frame.filter(chosen) if chosen.dtype == np.bool_ else self.frame[chosen]
        return replace(self, frame=frame, spans=[self.positions[chosen]])

    def labels(self, key: str) -> tuple[Indices, pl.Series]:
        """Each row's index among a column's distinct labels, and those. An optional column has -1 where empty."""
        encoder = Encoder(len(self))
        encoder.add(self.frame[key])
        return self.encoded(key, encoder)

    def encoded(self, key: str, encoder: Encoder) -> tuple[Indices, pl.Series]:
        """`labels`, from an encoder that has taken the column."""
        codes, distinct, gaps = encoder.finish()
        if gaps and not self.wanted[key].optional:
            self.refuse_empty(key, int(codes.argmin()))
        return codes, distinct.alias(self.column_name(key))

    def refuse_empty(self, key: str, row: int) -> NoReturn:
        """Raise the error for an empty cell."""
        raise empty_cell(self.place(row), self.column_name(key))


def left_out_notes(left_out: Counter[str]) -> tuple[str, ...]:
    """`Rows.left_out` in whole sentences."""
    notes = [f"Left out {place}." for place in left_out if place != FILTERED]
    if count := left_out[FILTERED]:
        notes.append(f"--where left out {counted(count, 'row')}.")
    return tuple(notes)


def empty_cell(place: str, column: str) -> InputError:
    """The error for a cell that must not be empty."""
    return InputError(f"{place}: column {quoted(column)} is empty. Fill the cell, or filter the row with --where.")


def _cut(spans: Sequence[range | Offsets], start: int, stop: int) -> list[range | Offsets]:
    kept = []
    for span in spans:
        if start < len(span) and stop > 0:
            kept.append(span[max(start, 0) : stop])
        start, stop = start - len(span), stop - len(span)
    return kept
