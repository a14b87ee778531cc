"""Open a log on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from foretell.cluster.connection import connected, current_client
from foretell.cluster.parts import ClusterParts
from foretell.episodes.log import Log
from foretell.errors import InputError
from foretell.reading.options import Options
from foretell.reading.plan import Plan, make_plan
from foretell.reading.streaming.log import BatchedLog
from foretell.reading.streaming.opening import open_log, sorts_whole_files
from foretell.reading.tables.source import Tables


@contextmanager
def cluster_log(source: Any, scheduler: Any, **options: Any) -> Iterator[Log]:
    """A log that workers read and sum. Used after the block, it connects and reads again.

    `scheduler` is a client or an address. Without either, a Dask frame goes to the current client if there is one,
    and is otherwise read here, a partition at a time.
    """
    scheduler = current_client() if scheduler is None else scheduler
    if scheduler is None:
        yield open_log(source, **options)
        return
    given = Options.parse(**options)
    with connected(scheduler) as client:
        with client.as_current():
            tables = given.open(source)
            plan = make_plan(tables, given)
        _check(tables, plan)
        parts = ClusterParts(tables, plan, scheduler)
        with parts.session(client):
            yield BatchedLog(tables, plan, parts)


def _check(tables: Tables, plan: Plan) -> None:
    if plan.options.feature:
        raise InputError("A model of --feature is fitted in memory, so it cannot be split over a cluster.")
    if sorts_whole_files(plan):
        raise InputError("On a cluster, a transition table with --order also needs --episode.")
    for table in tables.tables:
        if not table.shareable:
            raise InputError(f"Workers cannot read {table.name}, which is a pipe. Save it where they can reach it.")
