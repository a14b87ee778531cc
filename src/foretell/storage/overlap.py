"""Which of a new export's rows a model has seen already. Where that cannot be told, the rows are refused."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import filterfalse
from typing import NoReturn, SupportsInt

import numpy as np
import polars as pl
from numpy.typing import NDArray

from foretell.errors import InputError, quoted
from foretell.kernels.compiling import Flags, Floats, Hashes, Indices, Offsets
from foretell.reading.clock import names_a_time, ticks
from foretell.reading.plan import Plan
from foretell.reading.tables.columns import Kind
from foretell.reading.tables.rows import FILE_STRIDE
from foretell.storage.keyed import EPISODE, Keyed, cell_keys, names_event
from foretell.storage.ledger import Ledger
from foretell.storage.twins import Twins

_REFIT = "Fit the whole log again."


@dataclass
class Overlap:
    """Sorts new rows against a ledger. `plan.sources` has the old files and then the new."""

    ledger: Ledger
    plan: Plan
    repeated: int = 0
    after_ending: int = 0
    _repeated_at_newest: int = 0

    def merged(self, new: Keyed) -> Keyed:
        """The ledger's rows, and then those of `new` that it lacks."""
        self._check_types(new.frame)
        old, new = Keyed.restore(self.ledger.rows, self.plan), self._without_known_files(new)
        if "order" not in new.frame.columns:
            self._refuse_known_episodes(old, new)
            return old.followed_by(new)
        pool = self._without_repeats(old.followed_by(self._without_settled(new)))
        newest, count = self.ledger.newest
        if (
            self._timed
            and 0 < self._repeated_at_newest < count
            and (order := ticks(new.frame["order"])).min() == newest
        ):
            _refuse(
                new,
                order.argmin(),
                "is at the very time where the model's log stopped. Some of the rows at that time look like rows that "
                "it has, so they could be repeats or further events. Start the export earlier, so that it overlaps.",
            )
        return pool

    @property
    def _timed(self) -> bool:
        """Whether two rows of an episode may share an order value."""
        return self.ledger.rows["order"].dtype.is_temporal() or names_a_time(self.plan.wanted["order"].name)

    def _check_types(self, new: pl.DataFrame) -> None:
        old = self.ledger.rows
        for key in set(cell_keys(self.plan)) - set(old.columns):
            name = quoted(self.plan.wanted[key].name)
            raise InputError(f"{self.plan.sources[-1]} has a column {name}, which the model's log lacked. {_REFIT}")
        for key in {"order", "clock"} & set(old.columns):
            if old[key].dtype.is_temporal() != new[key].dtype.is_temporal():
                raise InputError(
                    f"Column {quoted(self.plan.wanted[key].name)} holds dates in one of {self.plan.sources[-1]} and "
                    "the model's log, and numbers in the other. Export both the same way."
                )

    def _without_known_files(self, new: Keyed) -> Keyed:
        digests, unknown = list(self.ledger.digests), np.ones(len(new), np.bool_)
        for rows in new.by_file():
            if rows.start == rows.stop:
                continue
            if (digest := int(new.prints[rows].sum())) in digests:
                unknown[rows] = False
                self.repeated += rows.stop - rows.start
            elif self.plan.ids_per_file and np.isin(new.prints[rows].cumsum(), np.array(digests, np.uint64)).any():
                _refuse(new, rows.start, f"starts a file that begins with all the rows of an earlier one. {_REFIT}")
            digests.append(digest)
        return new.filter(unknown)

    def _refuse_known_episodes(self, old: Keyed, new: Keyed) -> None:
        if (known := (new.places_in(self.ledger.settled) >= 0) | (new.places_in(old.episodes) >= 0)).any():
            _refuse(
                new,
                known[new.owners].argmax(),
                "is known to the model, and with no order column a repeated row cannot be told from a new one. Fit "
                "with --order, or with --ids-per-file if each file numbers its own episodes.",
            )

    def _without_settled(self, new: Keyed) -> Keyed:
        """A settled episode can take only rows that it had, and rows after its named ending."""
        places = new.places_in(self.ledger.settled)
        theirs, entries = new.among(places >= 0), self.ledger.settled[places[places >= 0]]
        order = ticks(theirs.frame["order"])
        short = self._twins_in_a_file(theirs, theirs.prints).short_prints(theirs.prints)
        had = _listed(theirs.owners, short, entries["prints"])
        self._count_repeats(order[had])
        others = np.flatnonzero(~had)
        order, end = order[others], entries["end"].to_numpy()[theirs.owners[others]]
        after = order >= end if self._timed and self.plan.options.ties != "reverse" else order > end
        if not after.all():
            _refuse(
                theirs,
                others[after.argmin()],
                "is one that the model has summed up as over, and this row is not among those that it remembers of "
                f"it. {_REFIT} If each file numbers its own episodes, fit with --ids-per-file.",
            )
        self.after_ending += len(others)
        return new.among(places < 0)

    def _without_repeats(self, pool: Keyed) -> Keyed:
        """One row of each set that tell of the same event. It stands where the first did, with any blanks filled.

        A file's nth row with some id, order value and state tells of the same event as any other file's nth.
        """
        grouped = pool.grouped
        firsts, lasts = (pool.positions[grouped.loaded_rows(rows)] for rows in (grouped.starts, grouped.lasts))
        in_several_files = self._files(firsts) != self._files(lasts)
        shared, rows = pool.among(in_several_files), np.flatnonzero(in_several_files[pool.owners])
        events = shared.events
        tellings = events + self._twins_in_a_file(shared, events).earlier.astype(np.uint64)
        twins = Twins.of(tellings, shared.grouped.offsets, shared.grouped.index)
        repeats = np.flatnonzero(twins.earlier)
        if not len(repeats):
            return pool
        self._count_repeats(ticks(shared.frame["order"])[repeats])
        prints = shared.prints
        if len(altered := repeats[prints[repeats] != prints[twins.firsts[repeats]]]):
            facts = {"row": rows, "event": events, "telling": tellings, "print": prints}
            alike = shared.frame.with_columns(**facts).filter(
                pl.col("event").is_in(pl.Series(events[altered]).implode())
            )
            pool = self._filled(pool, self._without_partial_copies(pool, alike))
        kept = np.ones(len(pool), np.bool_)
        kept[rows[repeats]] = False
        return pool.filter(kept)

    def _without_partial_copies(self, pool: Keyed, alike: pl.DataFrame) -> pl.DataFrame:
        """Where a file has only some of the rows that share an id, time and state, each must be an exact copy."""
        files = pl.Series(self._files(alike["position"].to_numpy()))
        sized = alike.with_columns(file=files).with_columns(size=pl.len().over("event", "file"))
        partial = sized.select(pl.col("size") < pl.col("size").cum_max().over("event")).to_series()
        copies, whole = alike.filter(partial), alike.filter(~partial)
        if (unknown := copies.filter(~pl.col("print").is_in(whole["print"].implode()))).height:
            reason = f"has several rows with this time and state, and this is not one of them. {_REFIT}"
            _refuse(pool, unknown["row"][0], reason)
        return whole

    def _filled(self, pool: Keyed, alike: pl.DataFrame) -> Keyed:
        """The pool, with each column's one value among the rows of a telling.

        An export of an open episode may have had a blank or a 0 in its place.
        """
        frame = pool.frame
        for key in filterfalse(names_event, cell_keys(self.plan)):
            cell, column = pl.col(key), self.plan.wanted[key]
            # Two rewards at one time could be two events.
            placeholder = column.kind in (Kind.FLAG, Kind.OUTCOME) and not (key == "reward" and self._timed)
            told = pl.when(cell.cast(pl.Float64) != 0).then(cell) if placeholder else cell
            value, other = (each.first(ignore_nulls=True).over("telling") for each in (told, cell))
            found = alike.select("row", changed=told != value, filled=pl.coalesce(value, other))
            if (changed := found.filter("changed")).height:
                reason = f"had a row with the same order value and state but another {quoted(column.name)}. {_REFIT}"
                _refuse(pool, changed["row"][0], reason)
            frame = frame.with_columns(frame[key].clone().scatter(found["row"], found["filled"]))
        return Keyed(pool.plan, frame, pool.owners, pool.episodes)

    def _files(self, positions: Offsets) -> Offsets:
        """Which file each row is from. All that the model has count as one."""
        return np.maximum(positions // FILE_STRIDE, len(self.ledger.digests) - 1)

    def _twins_in_a_file(self, keyed: Keyed, hashes: Hashes) -> Twins:
        salted = hashes + self._files(keyed.positions).view(np.uint64)
        return Twins.of(salted, keyed.grouped.offsets, keyed.grouped.index)

    def _count_repeats(self, order: Floats) -> None:
        self.repeated += len(order)
        self._repeated_at_newest += int(np.count_nonzero(order == self.ledger.newest[0]))


def _listed(owners: Indices, prints: NDArray[np.uint32], lists: pl.Series) -> Flags:
    """Whether each short print is in the list of its owner."""
    listed = lists.explode(empty_as_null=False, keep_nulls=False).to_numpy()
    listers = np.arange(len(lists)).repeat(lists.list.len().fill_null(0).to_numpy())
    return (
        pl.Series(owners.astype(np.int64) << 32 | prints).is_in(pl.Series(listers << 32 | listed).implode()).to_numpy()
    )


def _refuse(keyed: Keyed, row: SupportsInt, reason: str) -> NoReturn:
    ids = keyed.episodes.drop(EPISODE).row(keyed.owners[int(row)])[: len(keyed.plan.id_keys)]
    raise InputError(f"{keyed.rows.place(int(row))}: episode {quoted(', '.join(ids))} {reason}")
