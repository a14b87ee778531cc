"""Which of a new export's rows a model has seen already. Where that cannot be told, the rows are refused."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from foretell.errors import InputError
from foretell.kernels.compiling import Flags, Floats, Indices
from foretell.reading.clock import ticks
from foretell.storage.keyed import REFIT, Keyed, cell_keys
from foretell.storage.ledger import Ledger
from foretell.storage.repeats import find_repeats
from foretell.wording import quoted


@dataclass
class Overlap:
    """Sorts new rows against a ledger, and counts those that it skips."""

    ledger: Ledger
    repeated: int = 0
    after_ending: int = 0
    _repeated_at_newest: int = 0

    def merged(self, new: Keyed) -> Keyed:
        """The ledger's rows, and then those of `new` that it lacks. The plan has the old files and then the new."""
        self._check_types(new)
        old, new = Keyed.restore(self.ledger.rows, new.plan), self._without_known_files(new)
        if "order" not in new.frame.columns:
            self._refuse_known_episodes(old, new)
            return old.followed_by(new)
        pool, repeated = find_repeats(old.followed_by(self._without_settled(new)), len(self.ledger.digests))
        self._count_repeats(ticks(pool.frame["order"].filter(repeated)))
        self._refuse_unclear_start(new)
        return pool.filter(~repeated)

    def _check_types(self, new: Keyed) -> None:
        old, plan = self.ledger.rows, new.plan
        for key in cell_keys(plan):
            name = quoted(plan.wanted[key].name)
            if key not in old.columns:
                raise InputError(f"{plan.sources[-1]} has a column {name}, which the model's log lacked. {REFIT}")
            if key in ("order", "clock") and old[key].dtype.is_temporal() != new.frame[key].dtype.is_temporal():
                raise InputError(
                    f"Column {name} holds dates in one of {plan.sources[-1]} and the model's log, and numbers in the "
                    "other. Export both the same way."
                )

    def _without_known_files(self, new: Keyed) -> Keyed:
        digests, unknown = list(self.ledger.digests), np.ones(len(new), np.bool_)
        for rows in new.by_file():
            if not len(prints := new.prints[rows]):
                continue
            if (digest := int(prints.sum())) in digests:
                unknown[rows] = False
                self.repeated += len(prints)
            elif new.plan.ids_per_file and np.isin(prints.cumsum(), np.array(digests, np.uint64)).any():
                new.refuse(rows.start, f"starts a file that begins with all the rows of an earlier one. {REFIT}")
            digests.append(digest)
        return new.filter(unknown)

    def _refuse_known_episodes(self, old: Keyed, new: Keyed) -> None:
        if (known := (new.places_in(self.ledger.settled) >= 0) | (new.places_in(old.episodes) >= 0)).any():
            new.refuse(
                int(known[new.owners].argmax()),
                "is known to the model, and with no order column a repeated row cannot be told from a new one. Fit "
                "with --order, or with --ids-per-file if each file numbers its own episodes.",
            )

    def _without_settled(self, new: Keyed) -> Keyed:
        """A settled episode can take only rows that it had, and rows after its named ending."""
        places = new.places_in(self.ledger.settled)
        theirs, entries = new.among(places >= 0), self.ledger.settled[places[places >= 0]]
        short_prints = theirs.twins(theirs.prints, theirs.rows.files()).short_prints(theirs.prints)
        had, order = _listed(short_prints, theirs.owners, entries["prints"]), ticks(theirs.frame["order"])
        self._count_repeats(order[had])
        others = np.flatnonzero(~had)
        order, end = order[others], entries["end"].to_numpy()[theirs.owners[others]]
        after = order >= end if new.timed and new.plan.options.ties != "reverse" else order > end
        if not after.all():
            theirs.refuse(
                others[after.argmin()],
                "is one that the model has summed up as over, and this row is not among those that it remembers of "
                f"it. {REFIT} If each file numbers its own episodes, fit with --ids-per-file.",
            )
        self.after_ending += len(others)
        return new.among(places < 0)

    def _count_repeats(self, order: Floats) -> None:
        self.repeated += len(order)
        self._repeated_at_newest += int(np.count_nonzero(order == self.ledger.newest[0]))

    def _refuse_unclear_start(self, new: Keyed) -> None:
        newest, count = self.ledger.newest
        if not (new.timed and 0 < self._repeated_at_newest < count):
            return
        if (order := ticks(new.frame["order"])).min() == newest:
            new.refuse(
                int(order.argmin()),
                "is at the very time where the model's log stopped. Some of the rows at that time look like rows that "
                "it has, so they could be repeats or further events. Start the export earlier, so that it overlaps.",
            )


def _listed(prints: NDArray[np.uint32], owners: Indices, lists: pl.Series) -> Flags:
    """Whether each short print is in its owner's list. An owner and a print are sought together, as one word."""
    listers = np.arange(len(lists)).repeat(lists.list.len().fill_null(0).to_numpy())
    listed = pl.Series(listers << 32 | lists.explode(empty_as_null=False, keep_nulls=False).to_numpy())
    return pl.Series(owners.astype(np.int64) << 32 | prints).is_in(listed.implode()).to_numpy()
