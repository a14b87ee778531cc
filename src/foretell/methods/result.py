"""A finished fit: its values, what they were fitted to, and the table that shows them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from foretell.episodes.origin import Origin
from foretell.kernels.compiling import Floats, Offsets
from foretell.methods.method import Settings
from foretell.methods.values import Intervals, Values


@dataclass(eq=False, repr=False)
class Result:
    """All that tables, plots and reports show."""

    values: Values
    origin: Origin
    method: str
    settings: Settings

    @cached_property
    def order(self) -> Offsets:
        """The index of the state in each row of `table`."""
        order, absent = self.values.labels.natural_order(), self.values.absent
        return order if absent is None else order[~absent[order]]

    @cached_property
    def table(self) -> pl.DataFrame:
        """One row per state: its columns, then value, low, high, std_error, visits, episodes and the method's own."""
        values = self.values
        intervals = values.intervals or Intervals(*np.full((3, len(values.value)), np.nan))
        ours = {
            "value": values.value,
            **intervals._asdict(),
            "visits": _whole_if_possible(values.visits),
            "episodes": _whole_if_possible(values.episodes),
            **values.columns,
        }
        theirs = values.labels.frame
        columns = [pl.Series(self.column(name), array, nan_to_null=True) for name, array in ours.items()]
        return theirs.hstack(columns)[self.order]

    def column(self, name: str) -> str:
        """What one of our columns is called in `table`."""
        return free_name(name, self.values.labels.frame.columns)


def free_name(name: str, taken: list[str]) -> str:
    """`name`, with a prefix if one of the user's columns already has it."""
    folded = {each.casefold() for each in taken}
    while name.casefold() in folded:
        name = f"foretell_{name}"
    return name


def _whole_if_possible(counts: Floats) -> Floats | Offsets:
    whole = (counts == np.floor(counts)).all() and counts.max(initial=0) < 2**63
    return counts.astype(np.int64) if whole else counts
