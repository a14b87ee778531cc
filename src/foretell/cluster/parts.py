"""A log's batches, spread over the workers of a Dask cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

from foretell import progress
from foretell.cluster import workers
from foretell.cluster.connection import connected
from foretell.episodes.log import Summed
from foretell.errors import import_extra
from foretell.reading.plan import Plan
from foretell.reading.streaming.parts import batch_rows
from foretell.reading.streaming.spilling import bucket_count
from foretell.reading.tables.rows import Rows
from foretell.reading.tables.source import Tables

_MOST_BUCKETS = 512
"""The shuffle has a task for each pair of a section and a bucket."""
_MERGED_AT_ONCE = 8


class ClusterParts:
    """Workers read sections of the files and deal the rows by id. Each row carries its position, so order survives.

    Nothing is scattered from here: whatever a lost worker held, Dask can compute again from the files.
    """

    def __init__(self, tables: Tables, plan: Plan, scheduler: Any) -> None:
        self._tables, self._plan, self._scheduler = tables, plan, scheduler
        self._open: tuple[Any, list[tuple[Any, ...]]] | None = None

    @contextmanager
    def session(self, client: Any = None) -> Iterator[tuple[Any, list[tuple[Any, ...]]]]:
        """The client and, for each part, the call that gives its batches. Dealt rows stay until the outermost ends."""
        if self._open is not None:
            yield self._open
            return
        with connected(client or self._scheduler) as client:
            self._open = client, self._start(client)
            try:
                yield self._open
            finally:
                self._open = None

    def fold(self, work: Callable[[Rows], Summed]) -> Summed:
        """Statistics are merged on the workers, always in the same order, and only their total comes back."""
        with self.session() as (client, calls):
            leaves = level = [client.submit(partial(workers.summed, work), *call, pure=False) for call in calls]
            while len(level) > 1:
                groups = (level[at : at + _MERGED_AT_ONCE] for at in range(0, len(level), _MERGED_AT_ONCE))
                level = [client.submit(workers.added, *group, pure=False) for group in groups]
            finishing = import_extra("distributed", "cluster").as_completed(leaves, loop=client.loop)
            for done, leaf in enumerate(finishing, 1):
                if leaf.status == "error":
                    leaf.result()
                progress.report("Summing on the cluster", done, len(leaves))
            return cast(Summed, level[0].result())

    def __iter__(self) -> Iterator[Rows]:
        """Bring the rows here, a part at a time, as saving a model that can be updated has to."""
        with self.session() as (client, calls):
            for call in calls:
                yield from client.submit(workers.listed, *call, pure=False).result()

    def in_order(self) -> Iterator[Rows]:
        """A cluster keeps no order among episodes. `fit` refuses the methods that need one; a sample does not."""
        return iter(self)

    def _start(self, client: Any) -> list[tuple[Any, ...]]:
        dask, plan = import_extra("dask", "cluster"), self._plan
        with client.as_current():
            expected, rows = self._tables.estimated_rows(), batch_rows(plan)
            loader = self._tables.loader(plan.wanted, plan.where)
            loader.settle_spellings()
            # A run of transitions must be read by one worker from start to end.
            size = None if plan.runs_on else max(rows, expected // _MOST_BUCKETS)
            sections = [(at, each) for at, table in enumerate(self._tables.tables) for each in table.sections(size)]
        count = bucket_count(expected, rows, _MOST_BUCKETS)
        job = dask.delayed(workers.Job(loader, plan, rows, count), traverse=False)
        if not plan.id_keys:
            shared, *held = client.compute([job, *(dask.delayed(each, traverse=False) for _, each in sections)])
            return [
                (workers.section_batches, shared, file, each) for (file, _), each in zip(sections, held, strict=True)
            ]
        dealt = [dask.delayed(workers.deal_section)(job, file, section) for file, section in sections]
        outline = dask.delayed(Rows.join)([each[count] for each in dealt])
        buckets = [dask.delayed(workers.chained)([each[bucket] for each in dealt]) for bucket in range(count)]
        shared, whole, *held = client.compute([job, outline, *buckets])
        return [(workers.bucket_batches, shared, bucket, whole, pieces) for bucket, pieces in enumerate(held)]
