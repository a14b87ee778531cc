"""Gather the rows of each episode."""

from typing import NamedTuple

import numpy as np
import polars as pl

from foretell.kernels.compiling import Indices, Offsets
from foretell.kernels.grouping import gather_rows
from foretell.reading.plan import Plan
from foretell.reading.sequences import Sequences
from foretell.reading.tables.labels import tidy
from foretell.reading.tables.numbering import Distinct, Hashed, hashed, run_starts
from foretell.reading.tables.pieces import Growing, pieces
from foretell.reading.tables.rows import Rows


class _Runs(NamedTuple):
    """Runs of rows with one id."""

    starts: Offsets
    ids: pl.DataFrame
    hashes: Hashed


class Grouper:
    """Takes a log's ids a part at a time.

    While they come in runs, it keeps only each run's first, and one sort at the end shows that no id came back.
    Otherwise it numbers every row.
    """

    def __init__(self, plan: Plan, expected: int) -> None:
        self._plan, self._count = plan, 0
        self._runs: list[_Runs] | None = []
        self._latest: tuple[object, ...] = ()
        self._distinct, self._owners = Distinct(), Growing(np.int32, expected)
        self._firsts: list[Offsets] = [np.empty(0, np.int64)]

    def add(self, rows: Rows) -> None:
        ids = pl.DataFrame([rows.frame[key] for key in self._plan.id_keys])
        if self._plan.ids_per_file:
            ids = ids.with_columns(file=rows.files())
        self._distinct.declare(ids)
        for piece in pieces([ids]):
            if self._runs is not None and 2 * len(starts := run_starts(piece)) <= piece.height:
                starts, self._latest = starts[piece.row(0) == self._latest :], piece.row(-1)
                self._runs.append(_Runs(self._count + starts, heads := piece[starts], hashed(heads)))
            else:
                self._number_runs()
                self._firsts.append(self._count + self._distinct.add(piece, self._owners.more(piece.height)))
            self._count += piece.height

    def finish(self, rows: Rows) -> Sequences:
        """The episodes by first appearance, each with its rows in file order. `rows` need not hold the ids."""
        firsts, ids, plain, owners = self._numbered()
        if not plain and not (tidied := ids.select(map(tidy, ids.iter_columns()))).equals(ids):
            for column in tidied.iter_columns():
                if column.has_nulls():
                    rows.refuse_empty(column.name, int(firsts[column.is_null().arg_max()]))
            distinct, merged = Distinct(), np.empty(ids.height, np.int32)
            kept = distinct.add(tidied, merged)
            owners = merged.repeat(np.diff(firsts, append=self._count)) if owners is None else merged[owners]
            firsts, ids = firsts[kept], distinct.frame
        names = self._plan.options.episode
        ids.columns = [*names, *["file of " + ", ".join(names)] * self._plan.ids_per_file]
        if owners is None or not (owners[1:] < owners[:-1]).any():
            return Sequences(np.append(firsts, self._count), ids, None, locate=rows.place)
        offsets, index = np.zeros(ids.height + 1, np.int64), np.empty(len(owners), np.int64)
        gather_rows(owners, offsets, index)
        return Sequences(offsets, ids, index, locate=rows.place, scattered=owners)

    def _numbered(self) -> tuple[Offsets, pl.DataFrame, bool, Indices | None]:
        """Each distinct id's first row; those ids; whether they need no tidying; and each row's, unless in runs."""
        if self._runs:
            starts, ids, hashes = zip(*self._runs, strict=True)
            keys = np.concatenate([each.highs for each in hashes])
            keys.sort()
            if (keys[1:] != keys[:-1]).all():
                return np.concatenate(starts), pl.concat(ids), all(each.plain for each in hashes), None
        self._number_runs()
        return np.concatenate(self._firsts), self._distinct.frame, self._distinct.plain, self._owners.array

    def _number_runs(self) -> None:
        if self._runs:
            starts = np.concatenate([runs.starts for runs in self._runs])
            codes = np.empty(len(starts), np.int32)
            self._firsts.append(starts[self._distinct.add(pl.concat(runs.ids for runs in self._runs), codes)])
            self._owners.more(self._count)[:] = codes.repeat(np.diff(starts, append=self._count))
        self._runs = None


def group_rows(rows: Rows, plan: Plan) -> Sequences:
    """The episodes by first appearance, each with its rows in file order."""
    grouper = Grouper(plan, len(rows))
    grouper.add(rows)
    return grouper.finish(rows)
