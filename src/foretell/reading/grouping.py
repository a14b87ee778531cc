"""Gather the rows of each episode."""

import numpy as np
import polars as pl

from foretell.kernels.compiling import Indices, Offsets
from foretell.reading.plan import Plan
from foretell.reading.sequences import Sequences
from foretell.reading.tables.labels import tidy
from foretell.reading.tables.numbering import Distinct, hashed, run_starts
from foretell.reading.tables.pieces import Growing, frame_of, pieces, rows_at
from foretell.reading.tables.rows import Rows


class _Runs:
    """Runs of rows with one id."""

    def __init__(self, expected: int) -> None:
        self.starts, self._keys = Growing(np.int64, expected), Growing(np.uint64, expected)
        self.ids: list[pl.DataFrame] = []
        self.plain = True
        self._latest: tuple[object, ...] = ()

    def add(self, ids: pl.DataFrame, position: int) -> bool:
        """Take the next rows, unless their runs are too short to be worth it."""
        starts = run_starts(ids)
        if 2 * len(starts) > ids.height:
            return False
        starts, self._latest = starts[ids.row(0) == self._latest :], ids.row(-1)
        self.starts.extend(position + starts)
        self.ids.append(rows_at(ids, starts))
        keys, _, plain = hashed(self.ids[-1])
        self._keys.extend(keys)
        self.plain &= plain
        return True

    def all_differ(self) -> bool:
        """Whether it is certain that no id has two runs."""
        keys = self._keys.array
        keys.sort()
        return bool((keys[1:] != keys[:-1]).all())


class Grouper:
    """Takes a log's ids a part at a time.

    While they come in runs, it keeps only each run's first, and one sort at the end shows that no id came back.
    Otherwise it numbers every row.
    """

    def __init__(self, plan: Plan, expected: int) -> None:
        self._plan, self._count = plan, 0
        self._runs: _Runs | None = _Runs(expected // 2)
        self._distinct = Distinct()
        self._owners, self._firsts = Growing(np.int32, expected), Growing(np.int64, expected)

    def add(self, rows: Rows) -> None:
        files = [pl.Series("file", rows.files())] if self._plan.ids_per_file else []
        ids = frame_of([*map(rows.frame.get_column, self._plan.id_keys), *files])
        self._distinct.declare(ids)
        for piece in pieces([ids]):
            if self._runs is None or not self._runs.add(piece, self._count):
                self._number_runs()
                self._firsts.extend(self._count + self._distinct.add(piece, self._owners.more(piece.height)))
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
        if owners is None:
            return Sequences(np.append(firsts, self._count), ids, None, locate=rows.place)
        return Sequences.gathered(owners, ids, rows.place)

    def _numbered(self) -> tuple[Offsets, pl.DataFrame, bool, Indices | None]:
        """Each distinct id's first row; those ids; whether they need no tidying; and each row's, unless in runs."""
        if (runs := self._runs) is not None and runs.ids and runs.all_differ():
            return runs.starts.array, pl.concat(runs.ids), runs.plain, None
        self._number_runs()
        return self._firsts.array, self._distinct.frame, self._distinct.plain, self._owners.array

    def _number_runs(self) -> None:
        runs, self._runs = self._runs, None
        if runs is not None and runs.ids:
            starts = runs.starts.array
            codes = np.empty(len(starts), np.int32)
            self._firsts.extend(starts[self._distinct.add(pl.concat(runs.ids), codes)])
            self._owners.extend(codes.repeat(np.diff(starts, append=self._count)))


def group_rows(rows: Rows, plan: Plan) -> Sequences:
    """The episodes by first appearance, each with its rows in file order."""
    grouper = Grouper(plan, len(rows))
    grouper.add(rows)
    return grouper.finish(rows)
