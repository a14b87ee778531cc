"""What `ft.fit` returns."""

from __future__ import annotations

import math
import os
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from foretell.episodes.episodes import Episodes
from foretell.episodes.log import Log
from foretell.methods.result import Result
from foretell.wording import quoted, suggestion

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from foretell.storage.ledger import Ledger


@dataclass(eq=False, repr=False)
class Estimate(Result):
    """The value of each state. `table` has them all, and `estimate[state]` gives one."""

    log: Log | None = None
    """What it was fitted to. A loaded model has none."""
    ledger: Ledger | None = None
    """What a loaded or updated model keeps in place of its log, so that it can take new rows."""

    def __getitem__(self, state: Hashable) -> float | None:
        """A state's value, or None if the log cannot give one. A state of several columns is a tuple."""
        labels = self.values.labels
        index = labels.find(state)
        if index is None:
            raise KeyError(f"There is no state {quoted(state)}. {suggestion(state, labels.keys)}")
        value = float(self.values.value[index])
        return None if math.isnan(value) else value

    def __contains__(self, state: Hashable) -> bool:
        return self.values.labels.find(state) is not None

    __iter__ = None  # or Python would try estimate[0], estimate[1], …

    def __repr__(self) -> str:
        from foretell.display.results import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from foretell.display.results import as_html

        return as_html(self)

    @property
    def summary(self) -> str:
        """What was read, assumed and fitted, as the command line prints it."""
        from foretell.display.summary import summary

        return "\n".join(summary(self))

    def predict(self, source: Any, *, open: bool = False, **reading: Any) -> pl.DataFrame:
        """Every row of a log, with its `value`, `low`, `high` and `change`; or with `open`, each unfinished episode."""
        from foretell.api.predict import predict

        return predict(self, source, open=open, **reading)

    def update(self, source: Any, **reading: Any) -> Estimate:
        """A new estimate that has also seen the rows of `source`. Rows that it has seen before count once."""
        from foretell.api.update import update

        return update(self, source, **reading)

    def plot(self, ax: Axes | None = None) -> Axes:
        """The plot that suits these states. `ft.plots` has the others."""
        from foretell.display.plots import best

        return best(self, ax=ax)

    def calibration(self) -> pl.DataFrame | None:
        """Held-out outcomes beside predictions, in bins. None for a loaded model, or too small a log."""
        from foretell.evaluation.calibration import calibration

        return None if self._sample is None else calibration(self._sample, self.method, self.settings)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page."""
        from foretell.display.report import write_report

        write_report(path, self, held_out=self.calibration(), sample=self._sample)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model whole or not at all. `ft.load` reads it back."""
        from foretell.storage.archive import write_archive
        from foretell.storage.ledger import ledger_of
        from foretell.storage.results import result_tree

        ledger = self.ledger or ledger_of(self, self.log)
        write_archive(path, "estimate", {**result_tree(self), "ledger": ledger and ledger.snapshot()})

    @cached_property
    def _sample(self) -> Episodes | None:
        from foretell.evaluation.calibration import sample_of

        return None if self.log is None else sample_of(self.log)
