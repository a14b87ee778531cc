"""States of two columns, laid out as rows and columns."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from foretell.display.bins import readable
from foretell.display.numbers import NULL
from foretell.display.tables import shortened
from foretell.display.view import View
from foretell.episodes.labels import Labels
from foretell.errors import InputError
from foretell.kernels.compiling import Floats, Offsets
from foretell.wording import quoted, suggestion

_MOST_CELLS = 4_000_000


@dataclass(frozen=True)
class Side:
    name: str
    labels: list[str]


@dataclass(frozen=True)
class Grid:
    rows: Side
    """From the top down."""
    columns: Side
    states: Offsets
    """The state in each cell, or -1."""
    values: Floats

    @property
    def has_room_for_numbers(self) -> bool:
        return len(self.columns.labels) <= 7 and len(self.rows.labels) <= 16


def grid_of(view: View, group: object = None) -> Grid:
    """The grid of all states, or of one group's."""
    chosen = view.result.order if group is None else _states_in(view, str(group))
    frame = (view.values.labels.frame.select(view.label_columns) if group is None else view.states)[chosen]
    if view.values.model or frame.width != 2:
        remedy = "Name a group with group=." if view.by and frame.width == 3 else "Use values() instead."
        raise InputError(f"A heat map needs states of two columns, and these have {frame.columns}. {remedy}")
    (first, first_places), (second, second_places) = map(_side, frame.iter_columns())
    if len(first.labels) * len(second.labels) > _MOST_CELLS:
        raise InputError(f"A heat map holds at most {_MOST_CELLS:,} cells. Cut the columns into fewer with bin=.")
    states = np.full((len(first.labels), len(second.labels)), -1)
    states[first_places, second_places] = chosen
    # Of two coordinates, the first runs to the right and the second upwards.
    is_map = all(dtype == pl.Enum for dtype in frame.dtypes) or [name.lower() for name in frame.columns] == ["x", "y"]
    if is_map:
        first, second, states = Side(second.name, second.labels[::-1]), first, states.T[::-1]
    return Grid(first, second, states, np.where(states < 0, np.nan, view.value[states]))


def suits_grid(view: View) -> bool:
    """Whether the states fill a good part of a grid that a page can hold, under headings that stay short."""
    if view.values.model or view.states.width != 2:
        return False
    rows, columns = (column.n_unique() for column in view.states.iter_columns())
    across = view.states.to_series(1)
    short = across.dtype == pl.Enum or columns <= 5 or across.cast(pl.String).str.len_chars().le(8).all()
    filled = (view.family.max() + 1) / (rows * columns)
    return bool(min(rows, columns) > 1 and max(rows, columns) <= 100 and filled >= 0.3 and short)


def _states_in(view: View, group: str) -> Offsets:
    if group not in view.groups:
        hint = suggestion(group, view.groups) if view.groups else "Fit with by= to have some."
        raise InputError(f"There is no group {quoted(group)}. {hint}")
    return view.order[view.group_of[view.order] == group]


def _side(column: pl.Series) -> tuple[Side, Offsets]:
    """The distinct cells in order, bins that nothing fell in included, and each state's place among them."""
    cells = column.unique()
    if isinstance(column.dtype, pl.Enum) and not column.has_nulls():
        cells = column.dtype.categories.cast(column.dtype)
    distinct = Labels(cells.to_frame())
    ordered = distinct.take(distinct.natural_order())
    labels = [shortened(text, 30) for text in readable(ordered.frame.to_series()).fill_null(NULL)]
    return Side(shortened(column.name, 40), labels), ordered.locate(Labels(column.to_frame())).astype(np.int64)
