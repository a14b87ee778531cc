"""Rows as a saved model deals with them: their episodes are known by hashes of the ids, since no id is kept."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NoReturn

import numpy as np
import polars as pl

from foretell.episodes.keys import stable_keys
from foretell.errors import InputError
from foretell.kernels.compiling import Flags, Hashes, Indices, Offsets
from foretell.reading.arranging import arranged
from foretell.reading.assembly import Assembly, assemble
from foretell.reading.clock import names_a_time
from foretell.reading.coding import Coded
from foretell.reading.intake import Loaded, take_in
from foretell.reading.plan import Plan
from foretell.reading.sequences import Sequences
from foretell.reading.tables.columns import Kind
from foretell.reading.tables.rows import FILE_STRIDE, Rows
from foretell.storage.fingerprints import fingerprints
from foretell.storage.stacking import as_enums, stacked
from foretell.storage.twins import Twins
from foretell.wording import quoted

EPISODE = ["key", "check"]
"""Two independent hashes of an id, which together stand for it. Only `key` depends on --ids-per-file."""
REFIT = "Fit the whole log again."

_CHECK_SEED = 0x243F6A8885A308D3


@dataclass(frozen=True)
class Keyed:
    """Whole episodes. The rows of each stand in file order."""

    plan: Plan
    frame: pl.DataFrame
    """The columns of `cell_keys`, and each row's position."""
    owners: Indices
    """The episode of each row."""
    episodes: pl.DataFrame
    """By first appearance: the columns of `EPISODE`, then those of the id, which are null where it is not known."""
    _loaded: Loaded | None = None
    """The same rows as they were read, which spares packing and grouping them again."""

    @classmethod
    def of(cls, loaded: Loaded) -> Keyed:
        """Rows that were just read."""
        plan, grouped = loaded.plan, loaded.grouped
        assert grouped is not None
        ids = grouped.ids.select(pl.nth(at).cast(pl.String).alias(f"id{at}") for at in range(grouped.ids.width))
        hashes = {"key": stable_keys(ids), "check": stable_keys(ids[:, : len(plan.id_keys)], _CHECK_SEED)}
        cells = {key: _column(loaded, key) for key in cell_keys(plan)}
        frame = pl.DataFrame({**cells, "position": loaded.rest.positions})
        return cls(plan, frame, grouped.owners, pl.DataFrame(hashes).hstack(ids), loaded)

    @classmethod
    def restore(cls, stored: pl.DataFrame, plan: Plan) -> Keyed:
        """The rows of a frame that `stored` made, or of several such."""
        keys = stored["key"].to_numpy()
        starts = np.flatnonzero(np.append(len(keys) > 0, keys[1:] != keys[:-1]))
        by_appearance = stored["position"].gather(starts).to_numpy().argsort(kind="stable")
        numbers = np.empty(len(starts), np.int32)
        numbers[by_appearance] = np.arange(len(starts))
        owners = numbers.repeat(np.diff(starts, append=len(keys)))
        return cls(plan, stored.drop(EPISODE), owners, stored.select(EPISODE)[starts[by_appearance]])

    def stored(self) -> pl.DataFrame:
        """The rows, episode by episode, with the hashes of their ids, which then come in runs and compress."""
        index = self.grouped.index
        hashes = {name: self.episodes[name].to_numpy().repeat(self.grouped.lengths) for name in EPISODE}
        return (self.frame if index is None else self.frame[index]).with_columns(**hashes)

    def __len__(self) -> int:
        return self.frame.height

    @cached_property
    def rows(self) -> Rows:
        wanted = {key: column for key, column in self.plan.wanted.items() if key in self.frame.columns}
        return Rows(self.frame, [self.positions], self.plan.sources, wanted)

    @cached_property
    def positions(self) -> Offsets:
        return self.frame["position"].to_numpy()

    @cached_property
    def grouped(self) -> Sequences:
        """Each episode's rows."""
        if self._loaded is not None and self._loaded.grouped is not None:
            return self._loaded.grouped
        return Sequences.gathered(self.owners, self.episodes.drop(EPISODE), self.rows.place)

    @cached_property
    def prints(self) -> Hashes:
        """A hash of all that is read from each row."""
        return self._hashed(sorted(cell_keys(self.plan), key=lambda key: not names_event(key)))

    @property
    def events(self) -> Hashes:
        """A hash of each row's id, order value and state."""
        return self._hashed(filter(names_event, cell_keys(self.plan)))

    @property
    def timed(self) -> bool:
        """Whether two rows of an episode may share an order value."""
        return self.frame["order"].dtype.is_temporal() or names_a_time(self.plan.wanted["order"].name)

    def twins(self, hashes: Hashes, files: Indices | None = None) -> Twins:
        """The rows of an episode that share a hash; with `files`, those that also share a file."""
        salted = hashes if files is None else hashes + files.astype(np.uint64)
        return Twins.of(salted, self.grouped.offsets, self.grouped.index)

    def refuse(self, row: int, reason: str) -> NoReturn:
        """Raise an error about a row of an episode whose id is known."""
        ids = self.episodes.drop(EPISODE).row(self.owners[row])[: len(self.plan.id_keys)]
        raise InputError(f"{self.rows.place(row)}: episode {quoted(', '.join(ids))} {reason}")

    def assembled(self) -> Assembly:
        """The episodes as a fit makes them, and with the keys that it gives them."""
        loaded = self._loaded
        if loaded is None:
            plan = replace(self.plan, wanted=dict(self.rows.wanted))
            # There are no ids to read, and the episodes are known already.
            without_ids = replace(plan, options=replace(plan.options, episode=()))
            loaded = replace(take_in([self.rows], without_ids, len(self)), plan=plan, grouped=self.grouped)
        made = assemble(arranged(loaded), loaded.plan)
        keys = self.episodes["key"].to_numpy()[self.owners_of(made.sequences)[made.kept]]
        return replace(made, episodes=replace(made.episodes, known_keys=keys, ids=None))

    def owners_of(self, sequences: Sequences) -> Indices:
        """The episode that each sequence came from. A transition table may cut one into several."""
        return self.owners[sequences.loaded_rows(sequences.starts)]

    def by_file(self) -> list[slice]:
        """The rows of each of the plan's sources, where all stand in file order."""
        edges = self.positions.searchsorted(np.arange(len(self.plan.sources) + 1) * FILE_STRIDE)
        return [slice(*pair) for pair in pairwise(edges.tolist())]

    def among(self, episodes: Flags) -> Keyed:
        """The rows of some episodes."""
        return self if episodes.all() else self._part(episodes[self.owners], episodes)

    def filter(self, rows: Flags) -> Keyed:
        """Some rows, and the episodes that have any of them."""
        if rows.all():
            return self
        episodes = np.zeros(self.episodes.height, np.bool_)
        episodes[self.owners[rows]] = True
        return self._part(rows, episodes)

    def followed_by(self, later: Keyed) -> Keyed:
        """These rows and then those of later files, which may go on with the same episodes."""
        places = later.places_in(self.episodes)
        fresh = places < 0
        places[fresh] = self.episodes.height + np.arange(np.count_nonzero(fresh))
        # Where both have an episode, the later rows know its id.
        chosen = np.arange(self.episodes.height + np.count_nonzero(fresh))
        chosen[places] = self.episodes.height + np.arange(len(places))
        episodes = pl.concat([self.episodes, later.episodes], how="diagonal")[chosen]
        owners = np.concatenate([self.owners, places[later.owners]])
        return Keyed(self.plan, stacked([self.frame, later.frame]), owners, episodes)

    def places_in(self, table: pl.DataFrame) -> Indices:
        """The row of each episode in a table that has the columns of `EPISODE`, or -1."""
        ours, theirs = self.episodes.select(EPISODE).with_row_index("ours"), table.select(EPISODE).with_row_index()
        both = ours.join(theirs, on="key").filter(pl.col("check") == pl.col("check_right"))
        places = np.full(ours.height, -1, np.int32)
        places[both["ours"].to_numpy()] = both["index"].to_numpy()
        return places

    def _hashed(self, keys: Iterable[str]) -> Hashes:
        return fingerprints(self.rows, keys, self.owners, self.episodes["check"].to_numpy())

    def _part(self, rows: Flags, episodes: Flags) -> Keyed:
        numbers = episodes.cumsum(dtype=np.int32) - np.int32(1)
        return Keyed(self.plan, self.frame.filter(rows), numbers[self.owners[rows]], self.episodes.filter(episodes))


def cell_keys(plan: Plan) -> list[str]:
    """The columns that a fit uses, but for the id."""
    return sorted(key for key, column in plan.wanted.items() if column.kind not in (Kind.ID, Kind.LOOSE_TIME))


def names_event(key: str) -> bool:
    """Whether a column says which event a row tells of, and not what came of it."""
    return key == "order" or key.startswith("state")


def _column(loaded: Loaded, key: str) -> pl.Series:
    cells = loaded.packed.get(key)
    if cells is None:
        return loaded.rest.frame[key]
    if isinstance(cells, Coded):
        return as_enums([cells])[0] if cells.values.dtype == pl.String else cells.cells()
    numbers = pl.Series(cells, nan_to_null=True)
    return numbers.cast(pl.Boolean) if loaded.plan.wanted[key].kind is Kind.FLAG else numbers
