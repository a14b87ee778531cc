"""Fold new rows into a model."""

from dataclasses import replace
from typing import Any

import polars as pl

from foretell.api.estimate import Estimate
from foretell.episodes.origin import Origin
from foretell.errors import InputError
from foretell.methods.catalogue import fit_log
from foretell.methods.chains import tallying
from foretell.reading.clock import ticks
from foretell.reading.options import FILE_OPTIONS, Options, flag
from foretell.reading.plan import Plan, make_plan
from foretell.reading.summary import Census, conclude, counted
from foretell.reading.tables.rows import FILE_STRIDE, Rows
from foretell.solving.chains import PartlySummed
from foretell.storage.fingerprints import EPISODE, with_keys, with_prints
from foretell.storage.ledger import REVIVABLE_ROWS, Ledger, assembled, ledger_of, portable, why_not_updatable
from foretell.storage.overlap import Overlap


def update(estimate: Estimate, source: Any, **reading: Any) -> Estimate:
    """The estimate that fitting the old rows and the new together would give, with bins and silence as they were.

    `reading` may give `as_of`, and how the new files are saved.
    """
    ledger = _ledger(estimate)
    rows, plan = _new_rows(estimate.origin, source, reading)
    plan = _as_of_now(plan, rows, ledger)
    new = portable(with_prints(with_keys(rows, plan), plan), plan)
    overlap = Overlap(ledger, plan)
    pool = _named(overlap.merged(new), plan)
    added = pool.filter(pl.col("position") >= len(estimate.origin.sources) * FILE_STRIDE)
    ledger = replace(ledger.with_digests(new, len(plan.sources)).with_newest(added), rows=pl.DataFrame())
    ledger = ledger.with_episodes(pool, plan, tallying(estimate.method, estimate.settings), REVIVABLE_ROWS)
    others = assembled(_named(ledger.rows, plan), plan)

    ignored = overlap.counts["after ending"]
    note = f"Added {counted(added.height, 'new row')}; skipped {overlap.counts['repeated']:,} that the model had seen"
    note += f" and {ignored:,} after an ending." if ignored else "."
    # An ending that the first log had need not occur again.
    met = frozenset(plan.options.targets + plan.options.ends)
    census = others.census + Census(ledger.counts, met)
    origin = conclude(plan, census, (note, *rows.notes))
    values = fit_log(PartlySummed(ledger.tally, [others.episodes], origin), estimate.method, estimate.settings)
    return Estimate(values, origin, estimate.method, estimate.settings, ledger=ledger)


def _ledger(estimate: Estimate) -> Ledger:
    ledger = estimate.ledger or (None if estimate.log is None else ledger_of(estimate, estimate.log))
    if ledger is None:
        reason = (
            why_not_updatable(estimate) or "it was fitted on a cluster, or to a part of the episodes that were read"
        )
        raise InputError(f"This model cannot take new rows: {reason}. Fit the old and new rows together instead.")
    return ledger


def _new_rows(origin: Origin, source: Any, reading: dict[str, Any]) -> tuple[Rows, Plan]:
    """The rows of `source`, numbered as if its files had been named after the model's own."""
    for name in reading.keys() - {"as_of", *FILE_OPTIONS}:
        raise InputError(f"{flag(name)} is fixed in the model. To change it, fit the whole log again.")
    options = Options.parse(**origin.options | {"as_of": None} | reading)
    tables = options.open(source)
    plan = replace(make_plan(tables, options), sources=origin.sources + tables.names)
    rows = tables.load(plan.wanted, plan.where)
    plan = replace(plan, options=replace(plan.options, date_format=tables.date_format))
    return replace(rows, spans=[rows.positions + len(origin.sources) * FILE_STRIDE], sources=plan.sources), plan


def _as_of_now(plan: Plan, rows: Rows, ledger: Ledger) -> Plan:
    clock = plan.clock
    if clock is None or clock.key is None:
        return plan
    before = ledger.as_of if ledger.as_of is not None else -float("inf")
    if clock.as_of is None:
        known = [ticks(frame[clock.key]) for frame in (rows.frame, ledger.rows) if clock.key in frame.columns]
        return replace(plan, clock=replace(clock, as_of=max(float(times.max(initial=before)) for times in known)))
    if clock.as_of < before:
        raise InputError(f"--as-of is earlier than {clock.moment(before)}, which the model has already reached.")
    return plan


def _named(frame: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """The rows, with their hashes standing in for the ids that the model does not keep."""
    stand_in = pl.concat_str(EPISODE, separator="-")
    return frame.with_columns(
        (pl.col(key).fill_null(stand_in) if key in frame.columns else stand_in).alias(key) for key in plan.id_keys
    )
