"""The reading options, checked and brought to one spelling each."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import date
from numbers import Integral, Real
from typing import Any

from foretell.arguments import several
from foretell.errors import InputError
from foretell.reading.bins import Cuts, parse_bins
from foretell.reading.limits import MAX_HISTORY
from foretell.reading.tables.source import Tables, open_tables
from foretell.wording import quoted, suggestion

_DAY = 86_400.0
SECONDS = {
    "seconds": 1.0,
    "minutes": 60.0,
    "hours": 3_600.0,
    "days": _DAY,
    "weeks": 7 * _DAY,
    "months": 365.25 / 12 * _DAY,
    "years": 365.25 * _DAY,
}
FILE_OPTIONS = ("encoding", "separator", "decimal", "date_format", "sheet")
_CHOICES = {
    "unit": tuple(SECONDS),
    "reward_on": ("leaving", "arrival"),
    "ties": ("keep", "reverse"),
    "blank_outcome": ("open", "zero"),
}
# Option → those that it cannot be given with.
_CLASHES = {
    "reward": ("outcome", "reaches", "time_until", "path", "panel"),
    "outcome": ("reaches", "time_until"),
    "reaches": ("time_until",),
    "won": ("outcome", "reaches", "time_until", "ends", "finished", "weight"),
    "path": ("panel", "state", "order", "clock", "next_state", "terminated", "truncated", "bin"),
    "panel": ("state", "order", "clock", "next_state", "terminated", "truncated"),
    "next_state": ("feature", "category", "time_until", "finished", "as_of", "abandon_after"),
    "by": ("feature", "category"),
    "finished": ("terminated", "truncated"),
}


@dataclass(frozen=True)
class Options:
    """What `ft.read` was asked for. docs/reading.md describes each option."""

    episode: tuple[str, ...] = ()
    state: tuple[str, ...] = ()
    order: str | None = None
    ties: str | None = None
    history: int = 0
    bin: dict[str, Cuts] = field(default_factory=dict)
    feature: tuple[str, ...] = ()
    category: tuple[str, ...] = ()
    by: str | None = None
    where: str | None = None
    weight: str | None = None
    outcome: str | None = None
    blank_outcome: str | None = None
    reward: str | None = None
    reward_on: str | None = None
    reaches: tuple[str, ...] = ()
    time_until: tuple[str, ...] = ()
    ends: tuple[str, ...] = ()
    finished: str | None = None
    clock: str | None = None
    unit: str | None = None
    as_of: str | None = None
    abandon_after: float | None = None
    path: str | None = None
    won: str | None = None
    lost: str | None = None
    panel: tuple[str, ...] = ()
    next_state: tuple[str, ...] = ()
    terminated: str | None = None
    truncated: str | None = None
    ids_per_file: bool = False
    ignore_case: bool = False
    encoding: str | None = None
    separator: str | None = None
    date_format: str | None = None
    sheet: str | int | None = None
    decimal: str | None = None

    @classmethod
    def parse(cls, **given: Any) -> Options:
        """From keywords as users write them. None stands for an option that was not given."""
        blank = vars(cls())
        for name in given.keys() - blank.keys():
            raise InputError(f"There is no reading option {quoted(name)}. {suggestion(name, blank)}")
        options = cls(**{name: _parse(name, value, blank[name]) for name, value in given.items() if value is not None})
        options._check()
        return options

    @property
    def targets(self) -> tuple[str, ...]:
        """The states whose chance or time is asked for."""
        return self.reaches or self.time_until

    @property
    def marks_endings(self) -> bool:
        """Whether the log itself says which episodes are over."""
        return bool(self.ends or self.finished or self.terminated or self.next_state)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults, as JSON values that `parse` accepts."""
        blank = Options()
        changed = {each.name: getattr(self, each.name) for each in fields(self)}
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in changed.items()
            if value != getattr(blank, name)
        }

    def open(self, source: Any) -> Tables:
        """The files or frames of `source`."""
        return open_tables(source, self.encoding, self.separator, self.sheet, self.date_format, self.decimal)

    def _check(self) -> None:
        given = self.given()
        for name, others in _CLASHES.items():
            for other in others:
                if name in given and other in given:
                    raise InputError(f"{flag(name)} and {flag(other)} cannot be used together. Leave one out.")
        if (self.won or self.lost) and not (self.path and self.won and self.lost):
            raise InputError("Paths with counts need all of --path, --won and --lost.")
        for name in ("as_of", "abandon_after", "clock"):
            if name in given and not (self.targets or self.ends):
                raise InputError(f"{flag(name)} has a meaning only with --reaches, --time-until or --ends.")
        for state in set(self.targets) & set(self.ends):
            raise InputError(f"{quoted(state)} is named both as the goal and in --ends. Leave it out of --ends.")
        for column in (*self.episode, *self.state, *self.feature, *self.category, self.by or ""):
            if column.startswith("^") and column.endswith("$"):
                raise InputError(f"Polars takes the column name {quoted(column)} for a pattern. Rename the column.")
        if self.history and (self.feature or self.category):
            raise InputError("--history applies to states, not to --feature. Add the earlier values as columns.")


def flag(name: str) -> str:
    """An option as the command line spells it."""
    return "--" + name.replace("_", "-")


def refuse_for_episodes(given: Mapping[str, Any]) -> None:
    """Refuse any reading option, where the source is `Episodes`."""
    for name in given:
        raise InputError(f"These episodes are already read, so {quoted(name)} does not apply.")


def _parse(name: str, value: Any, default: Any) -> Any:
    if name == "bin":
        return parse_bins(value)
    if name == "history":
        if not isinstance(value, Integral) or not 0 <= int(value) <= MAX_HISTORY:
            raise InputError(f"--history must be a whole number from 0 to {MAX_HISTORY}, not {value!r}.")
        return int(value)
    if name == "abandon_after":
        if not isinstance(value, Real) or math.isnan(value) or value < 0:
            raise InputError(f"--abandon-after must be a number of --unit, 0 or more, not {value!r}.")
        return float(value)
    if name in _CHOICES:
        return _choice(name, str(value))
    if name in ("reaches", "time_until", "ends"):
        return tuple(dict.fromkeys(map(_state_text, several(value))))
    if isinstance(default, tuple):
        return tuple(dict.fromkeys(map(str, several(value))))
    if name == "sheet" and isinstance(value, int):
        return value
    if isinstance(default, bool):
        return bool(value)
    if isinstance(value, list | tuple | set | Mapping):
        raise InputError(f"{flag(name)} takes one value, not {value!r}.")
    return value.isoformat() if isinstance(value, date) else str(value)


def _state_text(state: Any) -> str:
    if isinstance(state, tuple | list):
        return ", ".join(map(_state_text, state))
    return str(state).lower() if isinstance(state, bool) else unicodedata.normalize("NFC", str(state).strip())


def _choice(name: str, value: str) -> str:
    for choice in _CHOICES[name]:
        if value.lower() in (choice, choice.removesuffix("s")):
            return choice
    raise InputError(f"{flag(name)} cannot be {quoted(value)}. Choose from {', '.join(_CHOICES[name])}.")
