"""What a saved model keeps in place of its log, so that it can take new rows and count none twice."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from foretell.episodes.episodes import Episodes
from foretell.episodes.log import Log
from foretell.kernels.compiling import Flags
from foretell.methods import chains
from foretell.methods.result import Result
from foretell.reading.arranging import arrange
from foretell.reading.assembly import Assembly, assemble
from foretell.reading.clock import ticks
from foretell.reading.plan import Plan
from foretell.reading.tables.labels import is_text
from foretell.reading.tables.rows import FILE_STRIDE
from foretell.solving.tally import Tally, Tallying
from foretell.storage.archive import Tree
from foretell.storage.fingerprints import EPISODE, as_rows, cell_keys, short_prints, with_keys, with_prints

REVIVABLE_ROWS = 2_000_000
"""How many rows are kept of episodes that were only assumed to be over."""
PRINTED_ROWS = 20_000_000
"""How many rows of settled episodes can be known again."""

_SETTLED = {"key": pl.UInt64, "check": pl.UInt64, "end": pl.Float64, "prints": pl.List(pl.UInt32)}


@dataclass(frozen=True)
class Ledger:
    """A settled episode is one whose rows are gone, leaving sums and hashes. No id is kept, but as a hash."""

    tally: Tally | None = None
    counts: Counter[str] = field(default_factory=Counter)
    """What the summary says of the settled episodes."""
    settled: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=_SETTLED))  # type: ignore[arg-type]
    """Oldest first: each one's id, the order value of its named ending if it met one, and its rows' short prints."""
    rows: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The rows of all other episodes."""
    digests: tuple[int, ...] = ()
    """For each file, the sum of its rows' prints."""
    newest: tuple[float, int] = (-np.inf, 0)
    """The greatest order value, and how many rows had it."""
    as_of: float | None = None

    def snapshot(self) -> Tree:
        # Episode by episode, the hashes of ids come in runs and compress.
        rows = self.rows.sort("key", "position")
        return {**vars(self), "rows": rows, "tally": self.tally and self.tally.snapshot(), "counts": dict(self.counts)}

    @classmethod
    def restore(cls, tree: Tree) -> Ledger:
        tally = tree["tally"] and Tally.restore(tree["tally"])
        return replace(cls(**tree), rows=tree["rows"].sort("position"), tally=tally, counts=Counter(tree["counts"]))

    def with_digests(self, frame: pl.DataFrame, files: int) -> Ledger:
        """The ledger once it has noted which files some rows came from."""
        digests = np.zeros(files, np.uint64)
        digests[: len(self.digests)] = self.digests
        np.add.at(digests, frame["position"].to_numpy() // FILE_STRIDE, frame["print"].to_numpy())
        return replace(self, digests=tuple(digests.tolist()))

    def with_newest(self, frame: pl.DataFrame) -> Ledger:
        """The ledger once it has noted how far in time some new rows go."""
        if "order" not in frame.columns:
            return self
        order, (before, count) = ticks(frame["order"]), self.newest
        newest = float(order.max(initial=before))
        return replace(self, newest=(newest, int((order == newest).sum()) + count * (newest == before)))

    def with_episodes(self, frame: pl.DataFrame, plan: Plan, tallying: Tallying, revivable: int) -> Ledger:
        """The ledger with more whole episodes, whose rows have their keys and prints."""
        made = assembled(frame, plan)
        settles = _settling(made, frame, plan, revivable)
        kept = portable(frame.filter(~settles), plan).drop(*plan.id_keys, "event", "print")
        rows = pl.concat([self.rows, kept], how="vertical_relaxed") if self.rows.width else kept
        ledger = replace(self, rows=rows, as_of=plan.clock.as_of if plan.clock else None)
        if not settles.any():
            return ledger
        if not settles.all():
            made = assembled(frame := frame.filter(settles), plan)
        tallies = [self.tally] if self.tally else []
        tallies += [tallying(made.episodes)] if len(made.episodes) else []
        return replace(
            ledger,
            tally=sum(tallies[1:], tallies[0]) if tallies else None,
            counts=self.counts + made.census.counts,
            settled=_without_old_prints(pl.concat([self.settled, _entries(made, frame)])),
        )


def why_not_updatable(result: Result) -> str | None:
    """Why a model has no ledger, where its method or its log's shape is the reason."""
    options = result.origin.options
    if result.values.model is not None:
        return "a model of features is fitted to all rows at once"
    if result.method not in (method.name for method in chains.METHODS):
        return f"method {result.method} depends on the order of all episodes; auto, ce, mc and mc-first do not"
    if not options:
        return "it was not fitted to a file or a frame"
    if "episode" not in options or "path" in options or "panel" in options:
        return "its log does not have one row per step of a named episode, so a repeated row could not be told"
    return None


def ledger_of(result: Result, log: Log) -> Ledger | None:
    """The ledger of the log that `result` was fitted to, if the model can take new rows."""
    source: Any = log
    if why_not_updatable(result) or (source.loaded is None if isinstance(log, Episodes) else not hasattr(log, "plan")):
        return None
    batches, plan = (
        ([log.loaded[0]], log.loaded[1]) if isinstance(log, Episodes) else (source.row_batches(), source.plan)
    )
    ledger, tallying, to_come = Ledger(), chains.tallying(result.method, result.settings), result.origin.rows
    for rows in batches:
        to_come -= len(rows)
        frame = with_prints(with_keys(rows, plan), plan)
        ledger = ledger.with_digests(frame, len(plan.sources)).with_newest(frame)
        ledger = ledger.with_episodes(frame, plan, tallying, REVIVABLE_ROWS - to_come)
    return ledger


def portable(frame: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """The columns worth keeping, in types that join those of any other file."""
    kept = frame.select(*plan.id_keys, *cell_keys(plan), *EPISODE, "position", "event", "print")
    texts = [key for key, dtype in kept.schema.items() if is_text(dtype) or key in plan.id_keys]
    return kept.with_columns(pl.col(texts).cast(pl.String))


def assembled(frame: pl.DataFrame, plan: Plan) -> Assembly:
    """The episodes of rows that have their keys. The rows must be in file order."""
    plan = replace(plan, wanted={key: column for key, column in plan.wanted.items() if key in frame.columns})
    made = assemble(arrange(as_rows(frame, plan), plan), plan)
    keys = frame["key"].gather(made.first_rows).to_numpy(writable=True)
    return replace(made, episodes=replace(made.episodes, known_keys=keys))


def _settling(made: Assembly, frame: pl.DataFrame, plan: Plan, revivable: int) -> Flags:
    """The rows of episodes that no row can change, and of all but the latest that a further row would reopen."""
    sequences, fates = made.sequences, made.fates
    lasts = sequences.loaded_rows(sequences.lasts)
    closed = fates.finished & (fates.ended | fates.flagged)
    assumed = ~closed & (fates.finished | (fates.lengths == 0))
    if plan.clock is not None and plan.clock.as_of is not None:
        assumed &= sequences.numbers("time")[sequences.lasts] <= plan.clock.as_of
    latest_first = np.flatnonzero(assumed)[np.argsort(-lasts[assumed])]
    assumed[latest_first[sequences.lengths[latest_first].cumsum() <= revivable]] = False
    # A transition table may cut one id into several episodes, which stay or go together.
    staying = frame["key"].gather(lasts[~(closed | assumed)])
    return ~frame["key"].is_in(staying.implode()).to_numpy()


def _entries(made: Assembly, frame: pl.DataFrame) -> pl.DataFrame:
    sequences, fates = made.sequences, made.fates
    end = np.full(frame.height, np.nan)
    if "order" in frame.columns and sequences.landed is None:
        endings = sequences.loaded_rows((sequences.starts + fates.lengths)[fates.ended])
        end[endings] = ticks(frame["order"].gather(endings))
    marked = frame.select(*EPISODE, pl.Series("end", end, nan_to_null=True), short_prints(frame))
    return marked.group_by(EPISODE, maintain_order=True).agg(pl.col("end").max(), "prints")


def _without_old_prints(settled: pl.DataFrame) -> pl.DataFrame:
    later = settled["prints"].list.len().cast(pl.Int64).fill_null(0).cum_sum(reverse=True)
    if not (old := int((later > PRINTED_ROWS).sum())):
        return settled
    return pl.concat([settled[:old].with_columns(prints=pl.lit(None, pl.List(pl.UInt32))), settled[old:].rechunk()])
