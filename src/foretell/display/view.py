"""What tables, plots and the report agree on: a result's title, digits, names and order."""

from functools import cached_property

import numpy as np
import polars as pl

from foretell.display.bins import readable
from foretell.display.numbers import NULL, Digits
from foretell.display.tables import shortened
from foretell.display.terminal import visible
from foretell.episodes.labels import Labels
from foretell.kernels.compiling import Flags, Floats, Offsets
from foretell.methods.result import Result

_MOST_BARS = 30


class View:
    """A result as people see it. Its arrays have one entry per state, as those of `Values` do."""

    def __init__(self, result: Result) -> None:
        self.result = result
        self.values = values = result.values
        self.value = values.value
        missing = np.full(len(values.value), np.nan)
        self.low: Floats = values.intervals.low if values.intervals else missing
        self.high: Floats = values.intervals.high if values.intervals else missing
        self.has_intervals = not np.isnan(self.low).all()
        self.history_matters: Flags = values.columns.get("history_matters", missing) == 1
        self.by = result.origin.by if values.labels.frame.width > 1 else None
        self.states = values.labels.frame.drop(self.by or [])
        """The columns of the labels, without that of the groups."""
        self.label_columns = [*self.states.columns, *([self.by] if self.by else [])]
        self.is_time = bool(result.origin.options.get("time_until"))
        chances = values.bounds == (0, 1) or result.origin.quantity.startswith("chance")
        self.digits = Digits.suiting(values.value, percent=chances and result.settings.discount == 1)

    @property
    def quantity(self) -> str:
        """What a value means. The expectation of a column that holds only 0 and 1 is its chance."""
        quantity, discount = visible(self.result.origin.quantity), self.result.settings.discount
        if self.digits.percent and quantity.startswith('expected "'):
            return "chance of" + quantity.removeprefix("expected").removesuffix(" still to come")
        return quantity + ("" if discount == 1 else f" (discount {discount:g})")

    @property
    def title(self) -> str:
        listed = ["feature"] if self.values.model else [shortened(name, 40) for name in self.label_columns]
        return f"{capitalised(self.quantity)}, by {joined(listed)}"

    @property
    def interval_name(self) -> str:
        return f"{100 * (self.result.settings.level or 0):g}% interval"

    @cached_property
    def groups(self) -> list[str]:
        """The groups' labels, in order."""
        return self.group_of[self.result.order].unique(maintain_order=True).to_list() if self.by else []

    @cached_property
    def group_of(self) -> pl.Series:
        return Labels(self.values.labels.frame[:, :1]).text()

    @cached_property
    def has_names(self) -> bool:
        """Whether states are mere names. Numbers, bins and combinations have an order of their own."""
        column = self.states.to_series()
        if self.states.width > 1 or column.dtype not in (pl.String, pl.Categorical):
            return False
        return column.cast(pl.String).cast(pl.Float64, strict=False).null_count() > column.null_count()

    @cached_property
    def family(self) -> Offsets:
        """Numbers the states in order of label. A state has the same number in each of its groups."""
        order = Labels(self.states).natural_order()
        family = np.empty(len(order), np.int64)
        family[order] = self.states[order].to_struct().rle_id() if self.by else np.arange(len(order))
        return family

    @cached_property
    def order(self) -> Offsets:
        """Named states from the highest value down, others by label; a state's groups follow one another."""
        order = self.result.order
        rank = self.family.astype(np.float64)
        if self.has_names:
            weights = np.where(np.isnan(self.value), 0, np.maximum(self.values.visits, 1e-9))
            with np.errstate(invalid="ignore"):
                means = np.bincount(self.family, weights * np.nan_to_num(self.value)) / np.bincount(
                    self.family, weights
                )
            rank = -means[self.family]
        return order[np.lexsort((self.family[order], rank[order]))]

    @cached_property
    def family_visits(self) -> Floats:
        """The visits to each state in all of its groups."""
        return np.bincount(self.family, self.values.visits)[self.family].astype(np.float64)

    def most_visited(self, limit: int) -> Offsets:
        """At most `limit` of `order`, keeping each state's groups together where they fit."""
        whole_families = limit - limit % min(len(self.groups) or 1, limit)
        kept = np.argsort(-self.family_visits[self.order], kind="stable")[:whole_families]
        return self.order if len(self.order) <= limit else self.order[np.sort(kept)]

    def names(self, indices: Offsets | list[int], limit: int = 60, grouped: bool = True) -> list[str]:
        """States in words, with or without their groups."""
        frame = self.values.labels.frame[indices]
        return self.describe(frame.select(self.label_columns if grouped else self.states.columns), limit)

    def describe(self, frame: pl.DataFrame, limit: int = 60) -> list[str]:
        """Labels in words. Bare numbers and bins carry the name of their column."""
        if self.values.model:
            return [
                shortened(f"{feature}: {level}", limit)
                for feature, level in zip(frame[:, 0], readable(frame[:, 1]), strict=True)
            ]
        width = self.states.width
        size = max(width // (1 + (self.result.origin.options.get("history") or 0)), 1)
        # Earlier states repeat the columns of the present one, whose names need saying only once.
        columns = [
            readable(column) if self.has_names or size <= number < width else _introduced(column)
            for number, column in enumerate(frame)
        ]
        return [shortened(_phrase(row, width, size), limit) for row in zip(*columns, strict=True)]

    @property
    def is_sequence(self) -> bool:
        """Whether the states are so many numbers or bins of one column that they are best drawn as a line."""
        return self.states.width == 1 and not self.has_names and len(np.unique(self.family[self.order])) > _MOST_BARS


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def joined(words: list[str]) -> str:
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 2 else words)


def _phrase(cells: tuple[str | None, ...], width: int, size: int) -> str:
    """The first `width` cells hold the state and each earlier one, `size` cells apiece. Any other is the group."""
    moments = [cells[start : start + size] for start in range(0, width, size)]
    known = [moment for number, moment in enumerate(moments) if number == 0 or any(moment)]
    phrase = " after ".join(", ".join(cell or NULL for cell in moment) for moment in known)
    return "".join([phrase, *(f" ({group})" for group in cells[width:])])


def _introduced(column: pl.Series) -> pl.Series:
    text = readable(column)
    speaks_for_itself = text.str.contains(r"\p{L}").fill_null(True) & (column.dtype not in (pl.Enum, pl.Boolean))
    return text.zip_with(speaks_for_itself, f"{column.name} " + text)
