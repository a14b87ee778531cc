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
from foretell.reading.intake import Loaded, take_in
from foretell.reading.options import FILE_OPTIONS, Options, flag
from foretell.reading.plan import Plan, make_plan
from foretell.reading.summary import Account, conclude
from foretell.reading.tables.rows import FILE_STRIDE, Rows
from foretell.solving.chains import PartlySummed
from foretell.storage.keyed import Keyed
from foretell.storage.ledger import REVIVABLE_ROWS, Ledger, ledger_of, why_not_updatable
from foretell.storage.overlap import Overlap
from foretell.wording import counted


def update(estimate: Estimate, source: Any, **reading: Any) -> Estimate:
    """The estimate that fitting the old rows and the new together would give, with bins and silence as they were.

    `reading` may give `as_of`, and how the new files are saved.
    """
    ledger = _ledger(estimate)
    loaded = _new_rows(estimate.origin, source, reading)
    plan = _as_of_now(loaded.plan, loaded.rest, ledger)
    new, overlap = Keyed.of(replace(loaded, plan=plan)), Overlap(ledger)
    pool = overlap.merged(new)
    added = pool.frame[ledger.rows.height :]
    # The pool has taken over the ledger's rows.
    ledger = replace(ledger.with_digests(new).with_newest(added), rows=pl.DataFrame())
    ledger, others = ledger.with_episodes(pool, tallying(estimate.method, estimate.settings), REVIVABLE_ROWS)
    # An ending that the first log had need not occur again.
    settled = Account(ledger.counts, met=frozenset(plan.options.targets + plan.options.ends))
    origin = conclude(plan, others.account + settled, (_note(added.height, overlap), *loaded.rest.notes))
    values = fit_log(PartlySummed(ledger.tally, [others.episodes], origin), estimate.method, estimate.settings)
    return Estimate(values, origin, estimate.method, estimate.settings, ledger=ledger)


def _ledger(estimate: Estimate) -> Ledger:
    if ledger := estimate.ledger or ledger_of(estimate, estimate.log):
        return ledger
    reason = why_not_updatable(estimate) or "it was fitted to a part of the episodes that were read"
    raise InputError(f"This model cannot take new rows: {reason}. Fit the old and new rows together instead.")


def _note(added: int, overlap: Overlap) -> str:
    ignored = f" and {overlap.after_ending:,} after an ending" if overlap.after_ending else ""
    return f"Added {counted(added, 'new row')}; skipped {overlap.repeated:,} that the model had seen{ignored}."


def _new_rows(origin: Origin, source: Any, reading: dict[str, Any]) -> Loaded:
    """The rows of `source`, numbered as if its files had been named after the model's own."""
    for name in reading.keys() - {"as_of", *FILE_OPTIONS}:
        raise InputError(f"{flag(name)} is fixed in the model. To change it, fit the whole log again.")
    options = Options.parse(**origin.options | {"as_of": None} | reading)
    tables = options.open(source)
    plan = replace(make_plan(tables, options), sources=origin.sources + tables.names)
    shift = len(origin.sources) * FILE_STRIDE
    parts = tables.parts_to_hold(plan.wanted, plan.where)
    shifted = (replace(rows, spans=[rows.positions + shift], sources=plan.sources) for rows in parts)
    loaded = take_in(shifted, plan, tables.estimated_rows())
    return replace(loaded, plan=replace(plan, options=replace(plan.options, date_format=tables.date_format)))


def _as_of_now(plan: Plan, rows: Rows, ledger: Ledger) -> Plan:
    """The plan as of the latest time that the old rows or the new have reached, unless --as-of is given."""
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
