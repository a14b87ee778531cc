"""A log's rows once they stand episode by episode and in order, before anything is made of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from foretell.kernels.compiling import Flags, Floats, Indices, Offsets
from foretell.reading.coding import Coded, in_order_of_code, offsets_by_code, taken
from foretell.reading.tables.totals import name_totals
from foretell.wording import quoted

Cells = Coded | Floats
"""A column of labels, or of numbers with NaN for an empty cell."""


@dataclass(frozen=True)
class Sequences:
    """Episode e has the rows offsets[e] to offsets[e + 1] of each column."""

    offsets: Offsets
    ids: pl.DataFrame
    moved: Offsets | None
    """The loaded row that each row came from, where `scattered` does not tell and they are not the same."""
    columns: dict[str, Cells] = field(default_factory=dict)
    """By their keys in the plan. "time" holds the clock's ticks."""
    finished: Flags | None = None
    """Set where a transition table says which episodes terminated."""
    landed: Flags | None = None
    """Where an episode's last row only names the state in which it terminated."""
    counts: Counter[str] = field(default_factory=Counter)
    """What the summary should know about the arranging."""
    locate: Callable[[int], str] = str
    """Where a loaded row stands in its file."""
    scattered: Indices | None = None
    """The episode of each loaded row, where `group_rows` found episodes interleaved."""
    full: frozenset[str] = frozenset()
    """The columns of numbers that are known to have no empty cell."""

    @classmethod
    def gathered(cls, owners: Indices, ids: pl.DataFrame, locate: Callable[[int], str]) -> Sequences:
        """From the episode of each loaded row. Each episode's rows keep their order."""
        interleaved = (owners[1:] < owners[:-1]).any()
        return cls(
            offsets_by_code(owners, ids.height), ids, None, locate=locate, scattered=owners if interleaved else None
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def starts(self) -> Offsets:
        return self.offsets[:-1]

    @property
    def lasts(self) -> Offsets:
        return self.offsets[1:] - 1

    @cached_property
    def lengths(self) -> Offsets:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Indices:
        """The episode of each loaded row, as `group_rows` leaves them."""
        return np.arange(len(self), dtype=np.int32).repeat(self.lengths) if self.scattered is None else self.scattered

    @cached_property
    def index(self) -> Offsets | None:
        """The loaded row that each row came from; None where they are the same."""
        if self.moved is None and self.scattered is not None:
            return self.laid_out(np.arange(len(self.scattered)))
        return self.moved

    @cached_property
    def totals(self) -> Offsets:
        """Totals amid the rows: ids such as "Total" that have a single row, or whose state is called so too."""
        suspect, cells = self.lengths == 1, self.columns.get("state0")
        if isinstance(cells, Coded) and (named := name_totals(cells.values)).any():
            suspect |= named[cells.codes[self.starts]]
        named = np.logical_or.reduce([name_totals(ids.filter(pl.Series(suspect))) for ids in self.ids.iter_columns()])
        return np.flatnonzero(suspect)[named]

    def laid_out(self, cells: NDArray[Any]) -> NDArray[Any]:
        """A column of the loaded rows, episode by episode."""
        if self.moved is not None:
            return taken(cells, self.moved)
        return cells if self.scattered is None else in_order_of_code(cells, self.scattered, self.offsets)

    def numbers(self, key: str) -> Floats:
        """A column as numbers; for labels, their codes."""
        cells = self.columns[key]
        return np.where(cells.codes < 0, np.nan, cells.codes) if isinstance(cells, Coded) else cells

    def loaded_rows(self, rows: Offsets) -> Offsets:
        """The loaded rows that some rows came from."""
        return rows if self.index is None else self.index[rows]

    def episodes_of(self, rows: Offsets) -> Offsets:
        """The episode that each of some rows belongs to."""
        return np.searchsorted(self.offsets, rows, side="right") - 1

    def continues(self) -> Flags:
        """For each row but the very last, whether the next one belongs to the same episode."""
        inside = np.ones(int(self.offsets[-1]) + 1, np.bool_)
        inside[self.offsets] = False
        return inside[1:-1]

    def place(self, row: int) -> str:
        """The file and row number of a row."""
        return self.locate(int(row if self.index is None else self.index[row]))

    def episode_name(self, row: int) -> str:
        """The id of a row's episode, for a message."""
        return quoted(", ".join(map(str, self.ids.row(int(self.episodes_of(np.array([row]))[0])))))
