"""Hold a log in memory if it fits comfortably, and stream it if not."""

from collections.abc import Iterable
from typing import Any

from foretell.episodes.log import Log
from foretell.reading.arranging import arrange
from foretell.reading.options import Options
from foretell.reading.plan import Plan, make_plan
from foretell.reading.read import load_arranged, read_planned
from foretell.reading.sequences import Sequences
from foretell.reading.streaming.log import BatchedLog
from foretell.reading.streaming.parts import LocalParts, weight_of_row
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


def whole_episodes(tables: Tables, plan: Plan) -> tuple[Plan, Iterable[tuple[Rows, Sequences]]]:
    """The settled plan, and a log of any size in batches of whole episodes. The rows may lack the arranged columns."""
    if not _loads(tables, plan):
        log = BatchedLog(tables, plan, LocalParts(tables, plan))
        return log.plan, ((rows, arrange(rows, log.plan)) for rows in log.row_batches())
    loaded, sequences = load_arranged(tables, plan)
    return loaded.plan, [(loaded.rest, sequences)]


def sorts_whole_files(plan: Plan) -> bool:
    """Whether episodes have no ids and can be told only once a file is sorted, so that it cannot be read in parts."""
    return plan.runs_on and "order" in plan.wanted


def _loads(tables: Tables, plan: Plan) -> bool:
    most = _ROWS_IF_HELD if all(table.in_memory for table in tables.tables) else ROWS_IN_MEMORY
    return sorts_whole_files(plan) or tables.estimated_rows() * weight_of_row(plan) <= most
