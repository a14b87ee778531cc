"""Which of a new export's rows a model has seen already. Where that cannot be told, the rows are refused."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NoReturn

import numpy as np
import polars as pl

from foretell.errors import InputError, quoted
from foretell.reading.clock import names_a_time, ticks
from foretell.reading.plan import Plan
from foretell.reading.tables.columns import Kind
from foretell.reading.tables.rows import FILE_STRIDE
from foretell.storage.fingerprints import EPISODE, as_rows, cell_keys, occurrences, short_prints, with_prints
from foretell.storage.ledger import Ledger

_REFIT = "Fit the whole log again."
_FILE = (pl.col("position") // FILE_STRIDE).alias("file")


@dataclass
class Overlap:
    """Sorts new rows against a ledger. `plan.sources` has the old files and then the new."""

    ledger: Ledger
    plan: Plan
    counts: Counter[str] = field(default_factory=Counter)
    """How many rows were "repeated", and how many came "after ending"."""
    _repeats_at_newest: int = 0

    def merged(self, new: pl.DataFrame) -> pl.DataFrame:
        """The ledger's rows and those of `new` that it lacks, in file order. Only `new`'s episodes have their ids."""
        self._check_types(new)
        new = self._without_known_files(new.with_columns(_FILE))
        if "order" not in new.columns:
            self._refuse_known_episodes(new)
            return self._with_old_rows(new)
        earliest = ticks(new["order"]).min(initial=np.inf)
        pool = self._without_repeats(self._with_old_rows(self._without_settled(new)))
        newest, count = self.ledger.newest
        if self._timed(new) and earliest == newest and 0 < self._repeats_at_newest < count:
            self._refuse(
                new.filter(pl.Series(ticks(new["order"]) == newest)),
                "is at the very time where the model's log stopped. Some of the rows at that time look like rows that "
                "it has, so they could be repeats or further events. Start the export earlier, so that it overlaps.",
            )
        return pool

    def _timed(self, frame: pl.DataFrame) -> bool:
        """Whether two rows of an episode may share an order value."""
        return frame["order"].dtype.is_temporal() or names_a_time(self.plan.wanted["order"].name)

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

    def _without_known_files(self, new: pl.DataFrame) -> pl.DataFrame:
        digests, known = list(self.ledger.digests), []
        for (file,), part in new.group_by("file", maintain_order=True):
            sums = part["print"].to_numpy().cumsum()
            if int(sums[-1]) in digests:
                known.append(file)
                self.counts["repeated"] += part.height
            elif self.plan.ids_per_file and np.isin(sums, np.array(digests, np.uint64)).any():
                self._refuse(part, f"starts a file that begins with all the rows of an earlier one. {_REFIT}")
            digests.append(int(sums[-1]))
        return new.filter(~pl.col("file").is_in(known))

    def _refuse_known_episodes(self, new: pl.DataFrame) -> None:
        known = pl.concat([self.ledger.settled.select(EPISODE), self.ledger.rows.select(EPISODE)])
        if (again := new.join(known, on=EPISODE, how="semi", maintain_order="left")).height:
            self._refuse(
                again,
                "is known to the model, and with no order column a repeated row cannot be told from a new one. Fit "
                "with --order, or with --ids-per-file if each file numbers its own episodes.",
            )

    def _without_settled(self, new: pl.DataFrame) -> pl.DataFrame:
        """A settled episode can take only rows that it had, and rows after its named ending."""
        settled = self.ledger.settled.join(new, on=EPISODE, how="semi")
        theirs = new.join(settled.drop("prints"), on=EPISODE, maintain_order="left")
        had = settled.select(*EPISODE, "prints").explode("prints").drop_nulls()
        theirs = theirs.with_columns(short_prints(theirs, "file"), tick=ticks(theirs["order"]))
        self._count_repeats(theirs.join(had, on=had.columns, how="semi"))
        others = theirs.join(had, on=had.columns, how="anti", maintain_order="left")
        ties_follow = self._timed(new) and self.plan.options.ties != "reverse"
        after = pl.col("tick") >= pl.col("end") if ties_follow else pl.col("tick") > pl.col("end")
        if (late := others.filter(~after.fill_null(False))).height:
            self._refuse(
                late,
                "is one that the model has summed up as over, and this row is not among those that it remembers of "
                f"it. {_REFIT} If each file numbers its own episodes, fit with --ids-per-file.",
            )
        self.counts["after ending"] += others.height
        return new.join(settled, on=EPISODE, how="anti", maintain_order="left")

    def _with_old_rows(self, new: pl.DataFrame) -> pl.DataFrame:
        names = new.select(*EPISODE, *self.plan.id_keys).unique(EPISODE)
        old = with_prints(self.ledger.rows, self.plan).join(names, on=EPISODE, how="left", maintain_order="left")
        old = old.with_columns(file=pl.lit(-1, pl.Int64))
        return pl.concat([old.select(new.columns), new], how="vertical_relaxed")

    def _without_repeats(self, pool: pl.DataFrame) -> pl.DataFrame:
        """One row of each set that tell of the same event. It stands where the first did, with any blanks filled."""
        pool = pool.with_columns(occurrences(pool, "event", "key", "file")).with_row_index()
        same = ["event", "key", "occurrence"]
        twins = pool.filter(pl.col("event").is_duplicated()).filter(pl.len().over(same) > 1)
        alike = pool.filter(pl.col("event").is_in(twins["event"].implode()))
        twins = twins.with_columns(copied=pl.col("index").is_in(self._partial_copies(alike).implode()))
        first = pl.int_range(pl.len()).over(same) == 0
        repeats = twins.filter(~first)
        self._count_repeats(repeats)
        rest = pool.filter(~pl.col("index").is_in(twins["index"].implode()))
        if (twins.select(pl.col("print").n_unique().over(same).max()).item() or 0) > 1:
            twins = twins.filter(~pl.col("copied"))
            twins = twins.with_columns(self._filled(twins, key, same) for key in cell_keys(self.plan))
            twins = with_prints(twins, self.plan)
        return pl.concat([rest, twins.filter(first).drop("copied")]).sort("index").drop("index", "occurrence")

    def _partial_copies(self, alike: pl.DataFrame) -> pl.Series:
        """Where a file has only some of the rows that share an id, time and state, each must be an exact copy."""
        sized = alike.with_columns(size=pl.len().over("event", "key", "file"))
        partial = pl.col("size") < pl.col("size").cum_max().over("event", "key")
        copies = sized.filter(partial)
        if (unknown := copies.join(sized.filter(~partial), on=["key", "print"], how="anti")).height:
            self._refuse(unknown, f"has several rows with this time and state, and this is not one of them. {_REFIT}")
        return copies["index"]

    def _filled(self, twins: pl.DataFrame, key: str, same: list[str]) -> pl.Expr:
        """A column's one value among twins. An export of an open episode may have had a blank or a 0 in its place."""
        cell, column = pl.col(key), self.plan.wanted[key]
        if key == "order" or key.startswith("state"):
            return cell
        # Two rewards at one time could be two events.
        placeholder = column.kind in (Kind.FLAG, Kind.OUTCOME) and not (key == "reward" and self._timed(twins))
        told = pl.when(cell.cast(pl.Float64) != 0).then(cell) if placeholder else cell
        value = told.drop_nulls().first().over(same)
        if (changed := twins.filter(told != value)).height:
            self._refuse(
                changed, f"had a row with the same order value and state but another {quoted(column.name)}. {_REFIT}"
            )
        return pl.coalesce(value, cell.drop_nulls().first().over(same)).alias(key)

    def _count_repeats(self, repeats: pl.DataFrame) -> None:
        self.counts["repeated"] += repeats.height
        self._repeats_at_newest += int((ticks(repeats["order"]) == self.ledger.newest[0]).sum())

    def _refuse(self, rows: pl.DataFrame, reason: str) -> NoReturn:
        place = as_rows(rows, self.plan).place(0)
        name = quoted(", ".join(map(str, rows.select(self.plan.id_keys).row(0))))
        raise InputError(f"{place}: episode {name} {reason}")
