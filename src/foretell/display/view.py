"""What tables, plots and the report agree on: a result's title, digits, names and order."""

from functools import cached_property

import numpy as np
import polars as pl

from foretell.display.numbers import Digits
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
        chances = values.bounds == (0, 1) or result.origin.quantity.startswith("chance")
        self.digits = Digits.suiting(values.value, percent=chances and result.settings.discount == 1)

    @property
    def quantity(self) -> str:
        discount = self.result.settings.discount
        return visible(self.result.origin.quantity) + ("" if discount == 1 else f" (discount {discount:g})")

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
        order = Labels(self.states).natural_order() if self.by else self.result.order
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

    def most_visited(self, limit: int) -> Offsets:
        """At most `limit` of `order`, keeping each state's groups together where they fit."""
        visits = np.bincount(self.family, self.values.visits)[self.family[self.order]]
        kept = np.argsort(-visits, kind="stable")[: limit - limit % min(len(self.groups) or 1, limit)]
        return self.order if len(self.order) <= limit else self.order[np.sort(kept)]

    def names(self, indices: Offsets | list[int], limit: int = 60, grouped: bool = True) -> list[str]:
        """States in words, with or without their groups."""
        frame = self.values.labels.frame[indices]
        return self.describe(frame.select(self.label_columns if grouped else self.states.columns), limit)

    def describe(self, frame: pl.DataFrame, limit: int = 60) -> list[str]:
        """Labels in words. Bare numbers and bins carry the name of their column."""
        if self.values.model:
            return [shortened(": ".join(map(str, row)), limit) for row in frame.rows()]
        if not self.has_names:
            frame = frame.select(_introduced(column) for column in frame.iter_columns())
        return [shortened(text, limit) for text in Labels(frame).text()]

    @property
    def is_sequence(self) -> bool:
        """Whether the states are so many numbers or bins of one column that they are best drawn as a line."""
        return self.states.width == 1 and not self.has_names and bool(self.family.max() >= _MOST_BARS)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def joined(words: list[str]) -> str:
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 2 else words)


def _introduced(column: pl.Series) -> pl.Expr:
    text = pl.lit(column.cast(pl.String))
    wordless = ~text.str.contains(r"\p{L}") | pl.lit(column.dtype in (pl.Enum, pl.Boolean))
    return pl.when(wordless).then(pl.lit(f"{column.name} ") + text).otherwise(text).alias(column.name)
