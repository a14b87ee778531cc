"""What a saved model keeps in place of its log, so that it can take new rows and count none twice."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from foretell.episodes.episodes import Episodes
from foretell.episodes.log import Log
from foretell.errors import InputError
from foretell.kernels.compiling import Flags
from foretell.methods import chains
from foretell.methods.result import Result
from foretell.reading.assembly import Assembly
from foretell.reading.clock import ticks
from foretell.reading.intake import Loaded, take_in
from foretell.reading.streaming.log import BatchedLog
from foretell.solving.tally import Tally, Tallying
from foretell.storage.archive import Tree
from foretell.storage.keyed import EPISODE, Keyed
from foretell.storage.stacking import stacked
from foretell.storage.twins import Twins

REVIVABLE_ROWS = 2_000_000
"""How many rows are kept of episodes that were only assumed to be over."""
PRINTED_ROWS = 20_000_000
"""How many rows of settled episodes can be known again."""

_SETTLED = pl.Schema({"key": pl.UInt64(), "check": pl.UInt64(), "end": pl.Float64(), "prints": pl.List(pl.UInt32)})


@dataclass(frozen=True)
class Ledger:
    """A settled episode is one whose rows are gone, leaving sums and hashes. No id is kept, but as a hash."""

    tally: Tally | None = None
    counts: Counter[str] = field(default_factory=Counter)
    """What the summary says of the settled episodes."""
    settled: pl.DataFrame = field(default_factory=_SETTLED.to_frame)
    """Oldest first: each one's id, the order value of its named ending if it met one, and its rows' short prints."""
    rows: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The rows of all other episodes, as `Keyed.stored` gives them."""
    digests: tuple[int, ...] = ()
    """For each file, the sum of its rows' prints."""
    newest: tuple[float, int] = (-np.inf, 0)
    """The greatest order value, and how many rows had it."""
    as_of: float | None = None

    def snapshot(self) -> Tree:
        return {**vars(self), "tally": self.tally and self.tally.snapshot(), "counts": dict(self.counts)}

    @classmethod
    def restore(cls, tree: Tree) -> Ledger:
        tally = tree["tally"] and Tally.restore(tree["tally"])
        return replace(cls(**tree), tally=tally, counts=Counter(tree["counts"]))

    def with_digests(self, keyed: Keyed) -> Ledger:
        """The ledger once it has noted which files some rows came from. They must be in file order."""
        digests = np.array([keyed.prints[rows].sum() for rows in keyed.by_file()], np.uint64)
        digests[: len(self.digests)] += np.array(self.digests, np.uint64)
        return replace(self, digests=tuple(digests.tolist()))

    def with_newest(self, frame: pl.DataFrame) -> Ledger:
        """The ledger once it has noted how far in time some new rows go."""
        if "order" not in frame.columns:
            return self
        order, (before, count) = ticks(frame["order"]), self.newest
        newest = float(order.max(initial=before))
        return replace(self, newest=(newest, int(np.count_nonzero(order == newest)) + count * (newest == before)))

    def with_episodes(self, keyed: Keyed, tallying: Tallying, revivable: int) -> tuple[Ledger, Assembly]:
        """The ledger with more whole episodes, and those of them whose rows it keeps."""
        made = keyed.assembled()
        staying, settling = _parted(keyed, made, revivable)
        kept = keyed.among(staying)
        others = made if kept is keyed else kept.assembled()
        ledger = replace(
            self,
            counts=self.counts + (made.account.counts - others.account.counts),
            rows=stacked([self.rows, kept.stored()] if self.rows.width else [kept.stored()]),
            as_of=keyed.plan.clock.as_of if keyed.plan.clock else None,
        )
        return ledger._with_settled(keyed, made, settling, tallying) if settling.any() else ledger, others

    def _with_settled(self, keyed: Keyed, made: Assembly, settling: Flags, tallying: Tallying) -> Ledger:
        tally, episodes = self.tally, _only(made.episodes, settling[keyed.owners_of(made.sequences)[made.kept]])
        if len(episodes):
            tally = tallying(episodes) if tally is None else tally + tallying(episodes)
        settled = pl.concat([self.settled, _entries(keyed, made).filter(settling)])
        return replace(self, tally=tally, settled=_without_old_prints(settled))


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


def ledger_of(result: Result, log: Log | None) -> Ledger | None:
    """The ledger of the log that `result` was fitted to, if the model can take new rows."""
    if why_not_updatable(result):
        return None
    batches: Iterable[Loaded]
    if isinstance(log, BatchedLog):
        batches = (take_in([rows], log.plan, len(rows)) for rows in log.row_batches())
    elif isinstance(log, Episodes) and log.loaded is not None:
        batches = [log.loaded]
    else:
        return None
    ledger, tallying, to_come = Ledger(), chains.tallying(result.method, result.settings), result.origin.rows
    for keyed in map(Keyed.of, batches):
        to_come -= len(keyed)
        ledger = ledger.with_digests(keyed).with_newest(keyed.frame)
        ledger, _ = ledger.with_episodes(keyed, tallying, REVIVABLE_ROWS - to_come)
    if to_come:
        raise InputError("The log has changed since it was fitted, and is too large to have been held. Fit it again.")
    return ledger


def _parted(keyed: Keyed, made: Assembly, revivable: int) -> tuple[Flags, Flags]:
    """Which episodes keep their rows, and which are settled.

    Those that are open keep them, and so do the latest of those that a further row would reopen. A row of totals is
    forgotten: without its id, it would pass for an episode.
    """
    sequences, fates, clock = made.sequences, made.fates, keyed.plan.clock
    closed = fates.finished & (fates.ended | fates.flagged)
    assumed = ~closed & (fates.finished | (fates.lengths == 0))
    if clock is not None and clock.as_of is not None:
        assumed &= sequences.numbers("time")[sequences.lasts] <= clock.as_of
    lasts = keyed.positions[sequences.loaded_rows(sequences.lasts[assumed])]
    latest_first = np.flatnonzero(assumed)[np.argsort(-lasts)]
    assumed[latest_first[sequences.lengths[latest_first].cumsum() <= revivable]] = False
    owners, (staying, totals) = keyed.owners_of(sequences), np.zeros((2, keyed.episodes.height), np.bool_)
    staying[owners[~(closed | assumed)]] = True
    totals[owners[sequences.totals]] = True
    return staying & ~totals, ~staying & ~totals


def _only(log: Episodes, chosen: Flags) -> Episodes:
    """Some episodes, with the labels of their own states alone."""
    if chosen.all():
        return log
    log = log.take(chosen)
    used = np.zeros(len(log.labels), np.bool_)
    used[log.states] = True
    if used.all():
        return log
    ranks = used.cumsum(dtype=np.int32) - np.int32(1)
    return replace(log, labels=log.labels.take(np.flatnonzero(used)), states=ranks[log.states])


def _entries(keyed: Keyed, made: Assembly) -> pl.DataFrame:
    """What `Ledger.settled` would hold of each episode."""
    entries = keyed.episodes.select(EPISODE)
    if "order" not in keyed.frame.columns:  # no row of such an episode is ever compared
        return entries.match_to_schema(_SETTLED, missing_columns="insert")
    sequences, fates, end = made.sequences, made.fates, np.full(entries.height, np.nan)
    if sequences.landed is None:
        endings = sequences.loaded_rows((sequences.starts + fates.lengths)[fates.ended])
        end[keyed.owners[endings]] = ticks(keyed.frame["order"].gather(endings))
    grouped = keyed.grouped
    prints = grouped.laid_out(keyed.prints)
    owners = pl.Series(np.arange(len(grouped), dtype=np.int32).repeat(grouped.lengths)).set_sorted()
    rows = pl.DataFrame({"owner": owners, "prints": Twins.of(prints, grouped.offsets).short_prints(prints)})
    lists = rows.group_by("owner", maintain_order=True).all()["prints"]
    return entries.with_columns(end=pl.Series(end, nan_to_null=True), prints=lists)


def _without_old_prints(settled: pl.DataFrame) -> pl.DataFrame:
    """The entries, with the prints of only the latest `PRINTED_ROWS` rows."""
    later = settled["prints"].list.len().cast(pl.Int64).fill_null(0).cum_sum(reverse=True)
    if not (old := int((later > PRINTED_ROWS).sum())):
        return settled
    return pl.concat([settled[:old].with_columns(prints=pl.lit(None, pl.List(pl.UInt32))), settled[old:].rechunk()])
