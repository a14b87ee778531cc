"""Where each episode ends, and whether it has."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from foretell.errors import InputError
from foretell.kernels.compiling import Flags, Floats, Offsets
from foretell.kernels.endings import count_until_marked
from foretell.reading.coding import Coded
from foretell.reading.plan import Plan
from foretell.reading.sequences import Cells, Sequences
from foretell.wording import quoted

_SHOW_AN_END = {"episode", "finished", "terminated", "outcome", "reward", "won"}


@dataclass
class Fates:
    """One entry per episode."""

    lengths: Offsets
    """How many of its rows to keep. 0 leaves it out."""
    finished: Flags
    ended: Flags
    """Whether the row after those kept is one of the named endings."""
    reached: Flags
    """Whether that ending is the goal."""
    flagged: Flags
    """Whether a column says that it is finished."""
    waited: Floats | None = None
    """How long an open episode has stood in its last state, where that counts as a reward."""
    counts: Counter[str] = field(default_factory=Counter)
    met: set[str] = field(default_factory=set)
    """The named endings that occur in the rows."""


def find_endings(sequences: Sequences, plan: Plan) -> Fates:
    """Cut each episode at --as-of, and before its first ending."""
    options, lengths, count = plan.options, sequences.lengths, len(sequences)
    fates = Fates(lengths, np.ones(count, np.bool_), *np.zeros((3, count), np.bool_))
    flagged = _flagged(sequences, plan)
    if plan.clock is not None and plan.clock.as_of is not None and options.as_of is not None:
        fates.lengths = _rows_until(sequences, plan.clock.as_of)
        fates.counts["future"] = int((lengths - fates.lengths).sum())
    if flagged is not None:
        fates.flagged = flagged & (fates.lengths == lengths)
        fates.finished = fates.flagged.copy()
    elif options.ends or options.time_until or plan.absent & _SHOW_AN_END:
        fates.finished[:] = False
    if plan.id_keys:
        _leave_out_totals(sequences, fates)
    if options.targets or options.ends:
        _cut_before_endings(sequences, plan, fates)
    if sequences.landed is not None:
        fates.lengths = fates.lengths - (sequences.landed & fates.finished & ~fates.ended)
    return fates


def decide_fates(sequences: Sequences, plan: Plan) -> Fates:
    """`find_endings`, allowing for a log that was taken while episodes were under way."""
    fates = find_endings(sequences, plan)
    options = plan.options
    if options.time_until:
        _count_waiting(sequences, plan, fates)
    elif options.abandon_after == 0:
        fates.finished[:] = True
    elif plan.clock is None and options.abandon_after == np.inf:
        fates.finished = fates.ended | fates.flagged
    elif plan.clock is not None and options.abandon_after is not None:
        _end_by_silence(sequences, plan, fates)
    return fates


def _flagged(sequences: Sequences, plan: Plan) -> Flags | None:
    """Which episodes the log itself calls finished."""
    if "finished" not in sequences.columns:
        return sequences.finished
    flags: Flags = sequences.numbers("finished") == 1
    if (reopened := flags[:-1] & ~flags[1:] & sequences.continues()).any():
        row = int(reopened.argmax())
        raise InputError(
            f"{sequences.place(row)}: column {quoted(plan.options.finished)} says that episode "
            f"{sequences.episode_name(row)} has finished, but it goes on at {sequences.place(row + 1)}. "
            "Check --order, or add the column that tells the two episodes apart to --episode."
        )
    return flags[sequences.lasts]


def _leave_out_totals(sequences: Sequences, fates: Fates) -> None:
    totals = sequences.totals
    if len(totals):
        fates.counts["totals"] = int(fates.lengths[totals].sum())
        fates.lengths = fates.lengths.copy()
        fates.lengths[totals] = 0


def _rows_until(sequences: Sequences, time: float) -> Offsets:
    """How many of each episode's rows are no later than `time`."""
    later = np.flatnonzero(sequences.numbers("time") > time)
    return sequences.lengths - np.diff(np.searchsorted(later, sequences.offsets))


def _cut_before_endings(sequences: Sequences, plan: Plan, fates: Fates) -> None:
    goals = _rows_in(sequences, plan, plan.options.targets, fates.met)
    endings = goals | _rows_in(sequences, plan, plan.options.ends, fates.met)
    count_until_marked(endings, sequences.offsets, before := np.empty(len(sequences), np.int64))
    fates.ended = before < fates.lengths
    fates.reached[fates.ended] = goals[(sequences.starts + before)[fates.ended]]
    kept = np.minimum(before, fates.lengths)
    fates.counts["after ending"] = int((fates.lengths - kept - fates.ended).sum())
    fates.counts["ended at once"] = int((fates.ended & (kept == 0)).sum())
    fates.lengths, fates.finished = kept, fates.finished | fates.ended


def _rows_in(sequences: Sequences, plan: Plan, names: tuple[str, ...], met: set[str]) -> Flags:
    """The rows in one of the named states. Of a state of several columns, a name gives one cell or all, with commas."""
    columns = [sequences.columns[f"state{i}"] for i in range(len(plan.state_names))]
    found = np.zeros(sequences.offsets[-1], np.bool_)
    for name in names:
        text = name.lower() if plan.options.ignore_case else name
        matches = [_rows_holding(cells, text) for cells in columns]
        if len(columns) > 1 and len(parts := text.split(",")) == len(columns):
            cells_match = [_rows_holding(cells, part.strip()) for cells, part in zip(columns, parts, strict=True)]
            matches.append(np.logical_and.reduce(cells_match))
        for rows in matches:
            if rows.any():
                met.add(name)
                found |= rows
    return found


def _rows_holding(cells: Cells, text: str) -> Flags:
    number = pl.Series([text]).cast(pl.Float64, strict=False).fill_null(np.nan).item()
    if not isinstance(cells, Coded):
        return np.asarray(cells == number)
    same = cells.values == number if cells.values.dtype.is_float() else cells.values.cast(pl.String) == text
    return np.asarray(cells.codes == (same.arg_max() if same.any() else -2))


def _end_by_silence(sequences: Sequences, plan: Plan, fates: Fates) -> None:
    """A long silence ends an episode at 0, so only a visit at least that old has a known fate.

    Every episode is cut at its first younger visit. To cut only the silent ones would keep the quick successes of the
    last few days and drop their failures.
    """
    clock, silence = plan.clock, plan.options.abandon_after
    assert clock is not None and clock.as_of is not None and silence is not None
    known = _rows_until(sequences, clock.as_of - silence * clock.ticks_per_unit)
    recent = known < fates.lengths
    if plan.predicting:
        fates.finished = fates.ended | fates.flagged | ~recent
        return
    fates.counts["cut"] = int(recent.sum())
    fates.counts["silent"] = int((~recent & ~fates.ended & (fates.lengths > 0)).sum())
    fates.lengths = np.minimum(fates.lengths, known + 1)
    fates.finished, fates.ended, fates.reached = ~recent, fates.ended & ~recent, fates.reached & ~recent


def _count_waiting(sequences: Sequences, plan: Plan, fates: Fates) -> None:
    """An open episode's wait so far is time spent in its last state, unless it is so long that nobody is waiting."""
    clock, silence = plan.clock, plan.options.abandon_after
    if plan.predicting or clock is None or (clock.counts_steps and plan.options.as_of is None):
        return
    assert clock.as_of is not None and silence is not None
    waiting = ~fates.finished & (fates.lengths > 0)
    idle = clock.as_of - sequences.numbers("time")[sequences.starts + fates.lengths - 1]
    abandoned = waiting & ((idle > silence * clock.ticks_per_unit) | (silence == 0))
    fates.waited = np.where(waiting & ~abandoned, idle / clock.ticks_per_unit, 0.0)
    fates.lengths = np.where(abandoned, 0, fates.lengths)
    fates.counts["abandoned"] = int(abandoned.sum())
    fates.counts["waiting"] = int((fates.waited > 0).sum())
