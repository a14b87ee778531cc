"""Read a log into memory."""

from dataclasses import replace
from typing import Any

from foretell.episodes.episodes import Episodes
from foretell.progress import report
from foretell.reading.arranging import arranged
from foretell.reading.assembly import assemble
from foretell.reading.intake import Loaded, take_in
from foretell.reading.options import Options
from foretell.reading.plan import Plan, make_plan
from foretell.reading.sequences import Sequences
from foretell.reading.summary import conclude
from foretell.reading.survey import settle, survey
from foretell.reading.tables.source import Tables


def read(source: Any, **options: Any) -> Episodes:
    """Read episodes from a path, a glob, a list of them, or a pandas, Polars or Arrow frame.

    The keywords are the command line's reading options, with underscores for dashes:

        read("log.csv", episode="user", state=["plan", "page"], order="time", reaches="paid", ends="left")
    """
    given = Options.parse(**options)
    tables = given.open(source)
    return read_planned(tables, make_plan(tables, given))


def read_planned(tables: Tables, plan: Plan) -> Episodes:
    """`read`, for files that are open and a plan that is made."""
    loaded, sequences = load_arranged(tables, plan)
    made = assemble(sequences, loaded.plan)
    return replace(made.episodes, origin=conclude(loaded.plan, made.account, loaded.rest.notes), loaded=loaded)


def load_arranged(tables: Tables, plan: Plan) -> tuple[Loaded, Sequences]:
    """All of a log's rows, under the plan as they settle it, and their layout."""
    loaded = take_in(tables.parts_to_hold(plan.wanted, plan.where), plan, tables.estimated_rows())
    report("Gathering episodes")
    sequences = arranged(loaded)
    if plan.needs_survey:
        plan = settle(plan, survey(sequences, plan))
    plan = replace(plan, options=replace(plan.options, date_format=tables.date_format))
    return replace(loaded, plan=plan), sequences
