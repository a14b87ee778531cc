"""Hold a log in memory if it fits comfortably, and stream it if not."""

from collections.abc import Iterable
from typing import Any

from foretell.episodes.log import Log
from foretell.reading.arranging import arrange
from foretell.reading.options import Options
from foretell.reading.plan import Plan, make_plan
from foretell.reading.read import read_planned
from foretell.reading.streaming.log import BatchedLog
from foretell.reading.streaming.parts import LocalParts, weight_of_row
from foretell.reading.survey import settle, survey
from foretell.reading.tables.rows import Rows
from foretell.reading.tables.source import Tables

ROWS_IN_MEMORY = 12_000_000
"""About a gigabyte at the peak."""
_ROWS_IF_HELD = 50_000_000
"""Whoever has a frame in memory has room to work on it."""


def open_log(source: Any, **options: Any) -> Log:
    """What `read` gives, or the same episodes in batches."""
    given = Options.parse(**options)
    tables = given.open(source)
    plan = make_plan(tables, given)
    if plan.options.feature or _loads(tables, plan):
        return read_planned(tables, plan)
    return BatchedLog(tables, plan, LocalParts(tables, plan))


def whole_episodes(tables: Tables, plan: Plan) -> tuple[Plan, Iterable[Rows]]:
    """The settled plan, and the rows of a log of any size in batches of whole episodes."""
    if not _loads(tables, plan):
        log = BatchedLog(tables, plan, LocalParts(tables, plan))
        return log.plan, log.row_batches()
    rows = tables.load(plan.wanted, plan.where)
    return (settle(plan, survey(arrange(rows, plan), plan)) if plan.needs_survey else plan), [rows]


def sorts_whole_files(plan: Plan) -> bool:
    """Whether episodes have no ids and can be told only once a file is sorted, so that it cannot be read in parts."""
    return plan.runs_on and "order" in plan.wanted


def _loads(tables: Tables, plan: Plan) -> bool:
    most = _ROWS_IF_HELD if all(table.in_memory for table in tables.tables) else ROWS_IN_MEMORY
    return sorts_whole_files(plan) or tables.estimated_rows() * weight_of_row(plan) <= most
