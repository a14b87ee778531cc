"""`auto`, `ce`, `mc` and `mc-first` as learners: they add episodes to a tally, and solve it when asked."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from foretell.episodes.labels import Labels
from foretell.kernels.compiling import Flags, Floats
from foretell.methods.chains import fit_chain, tallying
from foretell.methods.method import Settings
from foretell.methods.tabular.kept import Kept
from foretell.methods.tabular.rows import EpisodeRows
from foretell.methods.tabular.rule import SolvedRule
from foretell.methods.values import Values
from foretell.solving.chains import PartlySummed
from foretell.solving.tally import Tally

_MOST_WAITING = 1 << 18


class Tallied(SolvedRule):
    """Keeps the sums of the finished episodes, and the unfinished ones whole."""

    def __init__(self, method: str, discount: float, level: float | None = 0.95) -> None:
        super().__init__(discount)
        self.method = method
        self.settings = Settings(discount, level)
        self.separable = method != "auto"
        self.count = 0
        self.tally: Tally | None = None
        self.waiting, self.unfinished = Kept(), Kept()

    def _keep(self, rows: EpisodeRows) -> None:
        if rows.ids is None:
            rows = rows._replace(ids=pl.DataFrame({"episode": self.count + np.arange(len(rows.starts))}))
        self.count += len(rows.starts)
        if rows.finished.all():
            self.waiting.add(rows)
        else:
            self.waiting.add(rows.take(rows.finished))
            self.unfinished.add(rows.take(~rows.finished))
        # A merge costs as much as the tally is large, so it waits for a batch to match.
        if self.waiting.rows > max(_MOST_WAITING, 0 if self.tally is None else self.tally.totals["ce"].links.nnz):
            self._merge()

    def _solve(self) -> Floats:
        return self._fit(self.labels(), replace(self.settings, level=None)).value if self.count else np.zeros(0)

    def describe(self, counted: Values, ending: Flags) -> Values:
        return self._fit(counted.labels, self.settings) if self.count else counted

    def snapshot(self) -> dict[str, Any]:
        self._merge()
        tally = None if self.tally is None else self.tally.snapshot()
        return {"count": self.count, "tally": tally, "unfinished": self.unfinished.snapshot()}

    def resume(self, tree: dict[str, Any]) -> None:
        self.count = tree["count"]
        self.tally = None if tree["tally"] is None else Tally.restore(tree["tally"])
        self.unfinished.resume(tree["unfinished"], self.size)

    def _merge(self) -> None:
        tally = self.tally
        for log in self.waiting.logs(Labels.numbered(self.size)):
            added = tallying(self.method, self.settings)(log)
            tally = added if tally is None else tally + added
        self.tally, self.waiting = tally, Kept()

    def _fit(self, labels: Labels, settings: Settings) -> Values:
        self._merge()
        tally = self.tally and self.tally.moved(np.arange(len(self.tally.labels), dtype=np.int32), labels)
        return fit_chain(self.method, PartlySummed(tally, self.unfinished.logs(labels)), settings)
