"""What to tell the user about how a log was read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

from foretell.episodes.origin import Origin
from foretell.errors import InputError
from foretell.reading.coding import Coded
from foretell.reading.endings import Fates
from foretell.reading.options import flag
from foretell.reading.plan import FILE_ORDER, Plan
from foretell.reading.rewards import on_arrival
from foretell.reading.sequences import Sequences
from foretell.wording import counted, quoted, suggestion


@dataclass(frozen=True)
class Account:
    """What was met while assembling some episodes. It adds to the account of others."""

    counts: Counter[str] = field(default_factory=Counter)
    met: frozenset[str] = frozenset()
    """The named endings that occurred."""
    labels: dict[str, pl.Series] = field(default_factory=dict)
    """The distinct cells of each column of labels."""

    @classmethod
    def of(cls, sequences: Sequences, plan: Plan, fates: Fates, episodes: int) -> Account:
        names = {f"state{i}": name for i, name in enumerate(plan.state_names)} | {"by": str(plan.options.by)}
        columns = {name: sequences.columns.get(key) for key, name in names.items()}
        labels = {name: cells.values for name, cells in columns.items() if isinstance(cells, Coded)}
        return cls(sequences.counts + fates.counts + Counter(episodes=episodes), frozenset(fates.met), labels)

    def __add__(self, other: Account) -> Account:
        labels = self.labels | other.labels
        for name in self.labels.keys() & other.labels.keys():
            both = [account.labels[name].cast(pl.String) for account in (self, other)]
            labels[name] = pl.concat(both).unique(maintain_order=True)
        return Account(self.counts + other.counts, self.met | other.met, labels)


def conclude(plan: Plan, account: Account, notes: Iterable[str] = ()) -> Origin:
    """Describe the reading of a whole log, or refuse it for what only the whole can show. `notes` are the files'."""
    warnings = [*plan.doubts, *_order_warnings(plan, account.counts), *_case_warnings(account)]
    notes = (*notes, *plan.assumed, *_timing_notes(plan, account.counts), *_count_notes(plan, account.counts))
    if not plan.predicting:
        warnings += _check_endings(plan, account)
        if not account.counts["episodes"]:
            raise InputError(f"No episodes are left in {', '.join(plan.sources[:3])}. {' '.join(notes)}".strip())
    return Origin(
        sources=plan.sources,
        rows=account.counts["rows"],
        roles=_roles(plan),
        quantity=_quantity(plan),
        notes=notes,
        warnings=tuple(warnings),
        options=plan.options.given(),
        by=plan.options.by,
    )


def _roles(plan: Plan) -> dict[str, str]:
    options = plan.options
    wide = options.path or options.panel
    state = ", ".join(f"{name} (binned)" if name in options.bin else name for name in options.state)
    if options.panel:
        state = f"{options.panel[0]} to {options.panel[-1]}"
    roles = {
        "episode": ", ".join(options.episode) + (" in each file" if options.ids_per_file and options.episode else ""),
        "state": state,
        "path": options.path,
        "history": counted(options.history, "earlier state") if options.history else None,
        "next state": ", ".join(options.next_state),
        "features": ", ".join(options.feature),
        "order": None if wide else options.order or FILE_ORDER,
        "clock": options.clock if plan.clock else None,
        "reward": options.reward and options.reward + (" on arrival" if on_arrival(plan) else ""),
        "other endings": ", ".join(options.ends),
    }
    plain = ("outcome", "won", "lost", "finished", "terminated", "truncated", "weight", "by")
    roles |= {name: getattr(options, name) for name in plain}
    return {role: column for role, column in roles.items() if column}


def _quantity(plan: Plan) -> str:
    options = plan.options
    if options.reaches:
        return f"chance of reaching {' or '.join(map(quoted, options.reaches))}"
    if options.time_until:
        unit = plan.clock.unit if plan.clock else "time"
        return f"{unit} until {' or '.join(map(quoted, options.time_until + options.ends))}"
    if options.won:
        return "chance of a win"
    if options.outcome:
        return "expected outcome" if options.outcome.casefold() == "outcome" else f"expected {quoted(options.outcome)}"
    named = options.reward is not None and options.reward.casefold() != "reward"
    return f"expected {quoted(options.reward)} still to come" if named else "expected return"


def _timing_notes(plan: Plan, counts: Counter[str]) -> Iterator[str]:
    options, clock = plan.options, plan.clock
    silence = options.abandon_after
    if options.reaches and not silence and (silence == 0 or not options.marks_endings):
        reason = "" if silence == 0 else "No column of dates was named (--order or --clock). "
        yield f"{reason}Every episode is taken to have ended, at 0 unless it reached the goal."
    if clock is None or clock.as_of is None or plan.predicting:
        return
    if counts["future"]:
        yield f"Left out {counted(counts['future'], 'row')} later than --as-of."
    if counts["waiting"]:
        yield (
            f"As of {clock.moment(clock.as_of)} (--as-of), the time already waited counts for "
            f"{counted(counts['waiting'], 'open episode')}."
        )
    if counts["abandoned"] and silence is not None:
        idle = f"idle for more than {clock.span(silence)}" if silence else "that never got there"
        yield f"Left out {counted(counts['abandoned'], 'episode')} {idle} (--abandon-after)."
    if silence and not options.time_until:
        yield (
            f"As of {clock.moment(clock.as_of)} (--as-of), a silence of {clock.span(silence)} (--abandon-after) ends "
            f"{counted(counts['silent'], 'episode')} at 0. A more recent visit has no known fate, which leaves "
            f"{counts['cut']:,} unfinished."
        )


def _count_notes(plan: Plan, counts: Counter[str]) -> Iterator[str]:
    tied = "the reverse of file order" if plan.options.ties == "reverse" else "file order"
    notes = {
        "ended at once": ("episode", "Left out {} whose first row is already an ending."),
        "after ending": ("row", "Left out {} after an ending."),
        "totals": ("row", 'Left out {} of totals: the id is "Total" or the like.'),
        "weightless": ("episode", "Left out {} of weight 0."),
        "blank": ("row", "Left out {} with no period filled in."),
        "unearned": ("episode", "In {}, the reward on the first row comes before any state and is not counted."),
        "ties": ("tie", f"Rows stand in {tied} at {{}} in the order column."),
    }
    for key, (noun, sentence) in notes.items():
        if counts[key] and not (plan.predicting and key in ("ended at once", "after ending")):
            yield sentence.format(counted(counts[key], noun))


def _order_warnings(plan: Plan, counts: Counter[str]) -> Iterator[str]:
    if counts["ties"] and counts["falls"] and not counts["rises"] and plan.options.ties is None:
        yield (
            f"The log runs newest first and was sorted by {quoted(plan.options.order)}, but rows that tie on it keep "
            "file order. If they too are newest first, add --ties reverse."
        )
    if counts["overlaps"]:
        yield (
            f"Two files hold a row of the same episode at the same time, in {counted(counts['overlaps'], 'place')}, "
            "and both count. If the exports overlap, fit one and add the other with foretell update; if each file "
            "numbers its own episodes, add --ids-per-file."
        )


def _case_warnings(account: Account) -> Iterator[str]:
    for name, labels in account.labels.items():
        if labels.dtype == pl.String and (lower := labels.str.to_lowercase()).n_unique() < len(labels):
            twins = pl.DataFrame({"lower": lower, "label": labels}).filter(lower.is_duplicated()).sort("lower", "label")
            shown = ", ".join(map(quoted, twins["label"][:8])) + (", …" if twins.height > 8 else "")
            yield (
                f"Column {quoted(name)} has labels that differ only by case, which were kept apart: {shown}. "
                "Add --ignore-case to merge them."
            )


def _check_endings(plan: Plan, account: Account) -> list[str]:
    """Refuse an ending that never occurs, unless another of its option does and it looks like no slip of the pen."""
    warnings = []
    for option in ("reaches", "time_until", "ends"):
        names = getattr(plan.options, option)
        for name in (name for name in names if name not in account.met):
            columns = (
                account.labels[column].cast(pl.String) for column in plan.state_names if column in account.labels
            )
            advice = suggestion(name, (label for column in columns for label in column if label not in account.met))
            message = f"{flag(option)} names the state {quoted(name)}, which no row of {plan.sources[0]} has."
            if account.met.isdisjoint(names) or advice.startswith("Did you mean"):
                raise InputError(f"{message} {advice}")
            warnings.append(f"{message} Check its spelling.")
    return warnings
