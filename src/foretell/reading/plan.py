"""Which column plays which part, decided from the options and the header alone."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from foretell.errors import InputError
from foretell.reading.clock import Clock, find_clock
from foretell.reading.options import Options, flag
from foretell.reading.tables.columns import Column, Kind
from foretell.reading.tables.source import Tables
from foretell.wording import quoted

FILE_ORDER = "file order"
_TIMES = ("time", "timestamp", "time:timestamp")
_USUAL = {"episode": ("episode", "case:concept:name"), "state": ("state", "concept:name"), "order": ("step", *_TIMES)}
_ONE_COLUMN = {
    "order": Kind.ORDER,
    "clock": Kind.ORDER,
    "by": Kind.LABEL,
    "weight": Kind.NUMBER,
    "outcome": Kind.OUTCOME,
    "reward": Kind.OUTCOME,
    "finished": Kind.FLAG,
    "terminated": Kind.FLAG,
    "truncated": Kind.FLAG,
    "path": Kind.LABEL,
    "won": Kind.NUMBER,
    "lost": Kind.NUMBER,
}
_NEVER_EMPTY = ("order", "clock", "path", "won", "lost")
_MANY_COLUMNS = ("episode", "state", "next_state", "feature", "category")
_NOT_NEEDED_TO_PREDICT = ("episode", "next_state", *_ONE_COLUMN.keys() - {"by", "path", "won", "lost", "weight"})


@dataclass(frozen=True)
class Plan:
    """All that is needed to read any part of a log the same way."""

    options: Options
    """With every column named, and once settled, with all that was derived."""
    wanted: dict[str, Column]
    """The columns to load. A key is an option's name, with a number after it where the option takes several."""
    sources: tuple[str, ...]
    clock: Clock | None
    predicting: bool = False
    """Whether every row is to keep its state, whatever is known of its fate."""
    absent: frozenset[str] = frozenset()
    """The options whose columns a log to predict on does not have."""
    assumed: tuple[str, ...] = ()
    """What `settle` took for granted, in whole sentences."""
    doubts: tuple[str, ...] = ()

    @property
    def where(self) -> str | None:
        return self.options.where

    @property
    def ids_per_file(self) -> bool:
        return self.options.ids_per_file

    @cached_property
    def id_keys(self) -> list[str]:
        """The keys of the columns by which rows are gathered into episodes."""
        return [] if self.options.path or self.options.panel else self.keys("episode")

    @property
    def runs_on(self) -> bool:
        """Whether an episode is a run of consecutive rows, with no id."""
        return not self.id_keys and bool(self.options.next_state or self.options.terminated)

    @property
    def state_names(self) -> tuple[str, ...]:
        return self.options.state or ("state",)

    @property
    def needs_survey(self) -> bool:
        """Whether some setting is still to be derived from the whole log."""
        options = self.options
        if any(isinstance(cuts, int) for cuts in options.bin.values()):
            return True
        return self.clock is not None and (self.clock.as_of is None or options.abandon_after is None)

    def keys(self, option: str) -> list[str]:
        """The keys in `wanted` of an option that takes several columns."""
        return [f"{option}{number}" for number in range(len(getattr(self.options, option)))]


def make_plan(tables: Tables, options: Options, *, predicting: bool = False) -> Plan:
    """Find the columns that the options name, and the usual ones for those that they leave out."""
    absent = _absent(tables, options) if predicting else frozenset()
    options = replace(options, **{name: getattr(Options(), name) for name in absent})
    named = _with_named_columns(tables, options)
    chosen = _with_bins(tables, _with_usual_columns(tables, named, predicting))
    chosen = _with_features(tables, chosen, predicting)
    if not absent & {"reward", "outcome", "won"}:
        chosen = _with_quantity(tables, chosen)
    if chosen.by is not None and chosen.by in chosen.state:
        raise InputError(f"Column {quoted(chosen.by)} is named in both --by and --state. Leave it out of --state.")
    wanted = _wanted(chosen) | _other_dates(tables, chosen, order_given=named.order is not None)
    clock = find_clock(tables, chosen, predicting)
    doubts = () if predicting else _unused_flags(tables, chosen, wanted)
    return Plan(_as_asked_for(tables, chosen, options), wanted, tables.names, clock, predicting, absent, doubts=doubts)


def _unused_flags(tables: Tables, options: Options, wanted: dict[str, Column]) -> tuple[str, ...]:
    column = tables.find("finished") or tables.find("done")
    if column is None or options.marks_endings or options.targets or column in (each.name for each in wanted.values()):
        return ()
    return (f"Every episode counts as finished. If column {quoted(column)} says which are, add --finished {column}.",)


def _as_asked_for(tables: Tables, found: Options, asked: Options) -> Options:
    """The columns that reach the result take the spelling that they were asked for by, whatever the file's."""
    names = (*_USUAL["state"], *asked.bin, *asked.category, *asked.feature, *asked.state, *filter(None, [asked.by]))
    spelling = {tables.find(name): name for name in names}

    def spelt(columns: Iterable[str]) -> tuple[str, ...]:
        return tuple(spelling.get(column, column) for column in columns)

    return replace(
        found,
        state=spelt(found.state),
        feature=spelt(found.feature),
        category=spelt(found.category),
        bin=dict(zip(spelt(found.bin), found.bin.values(), strict=True)),
        by=found.by and spelling[found.by],
    )


def _absent(tables: Tables, options: Options) -> frozenset[str]:
    """A log to predict on needs only the columns that make up its states. Its counts are never used."""
    given = options.given()
    absent = given.keys() & {"won", "lost", "weight"}
    for name in given.keys() & _NOT_NEEDED_TO_PREDICT:
        columns = given[name] if name in _MANY_COLUMNS else [given[name]]
        needed = options.history and name in ("episode", "order")
        if not needed and any(each != FILE_ORDER and tables.find(each) is None for each in columns):
            absent.add(name)
    return frozenset(absent)


def _with_named_columns(tables: Tables, options: Options) -> Options:
    found: dict[str, Any] = {"panel": _panel_columns(tables, options.panel)}
    for name in _MANY_COLUMNS:
        found[name] = tuple(dict.fromkeys(tables.require(each, flag(name)) for each in getattr(options, name)))
    for name in _ONE_COLUMN:
        if (column := getattr(options, name)) is not None:
            in_file_order = name == "order" and column in ("file", FILE_ORDER) and tables.find(column) is None
            found[name] = FILE_ORDER if in_file_order else tables.require(column, flag(name))
    return replace(options, **found)


def _panel_columns(tables: Tables, patterns: tuple[str, ...]) -> tuple[str, ...]:
    columns: list[str] = []
    for pattern in patterns:
        if tables.find(pattern) is None and ".." in pattern:
            first, last = (tables.columns.index(tables.require(end, "--panel")) for end in pattern.split("..", 1))
            step = 1 if first <= last else -1
            columns += [tables.columns[at] for at in range(first, last + step, step)]
        else:
            prefix = pattern.removesuffix("*").casefold()
            matches = [name for name in tables.columns if pattern.endswith("*") and name.casefold().startswith(prefix)]
            columns += matches or [tables.require(pattern, "--panel")]
    return tuple(dict.fromkeys(columns))


def _usual(tables: Tables, options: Options, *names: str) -> str | None:
    """The first of the named columns that the file has and that plays no other part."""
    taken = {*options.episode, *options.state, *options.panel, options.by, options.weight}
    return next((found for name in names if (found := tables.find(name)) is not None and found not in taken), None)


def _with_usual_columns(tables: Tables, options: Options, predicting: bool) -> Options:
    if not options.episode and (episode := _usual(tables, options, *_USUAL["episode"])):
        options = replace(options, episode=(episode,))
    if options.path or options.panel:
        return options
    if not options.state:
        state = _usual(tables, options, *_USUAL["state"])
        if state is None and options.bin:
            options = replace(options, state=tuple(tables.require(name, "--bin") for name in options.bin))
        elif state or options.targets or options.ends or not (options.feature or options.category):
            options = replace(options, state=(state or tables.require("state", "--state"),))
    options = _with_transitions(tables, options)
    if not (options.episode or options.next_state or options.terminated or predicting):
        options = replace(options, episode=(tables.require("episode", "--episode"),))
    if options.order is None and options.episode:
        order = _usual(tables, options, *_USUAL["order"])
        clock = _usual(tables, options, *_TIMES) if options.targets or options.ends else None
        options = replace(options, order=order, clock=options.clock or (clock if clock != order else None))
    return options


def _with_transitions(tables: Tables, options: Options) -> Options:
    """A log with the columns of a transition table is read as one."""
    if options.finished:
        return options
    terminated = options.terminated or tables.find("terminated")
    following = options.next_state
    if not (following or options.feature or options.category or options.time_until):
        found = [tables.find(f"next_{name}") for name in options.state]
        if None not in found and (terminated or tables.find("done") or not options.episode):
            following = tuple(map(str, found))
    if following and len(following) != len(options.state):
        raise InputError(f"--next-state needs one column for each of the {len(options.state)} of --state.")
    if following:
        terminated = terminated or tables.find("done")
    truncated = options.truncated or (tables.find("truncated") if terminated or following else None)
    return replace(options, next_state=following, terminated=terminated, truncated=truncated)


def _with_bins(tables: Tables, options: Options) -> Options:
    bins = {}
    for name, cuts in options.bin.items():
        column = "state" if options.panel and name.casefold() == "state" else tables.require(name, "--bin")
        if column not in (options.state or ("state",)):
            remedy = "For a panel, write --bin state=N." if options.panel else "Name it in --state as well."
            raise InputError(f"--bin cuts column {quoted(column)}, which is not part of the state. {remedy}")
        bins[column] = cuts
    return replace(options, bin=bins)


def _with_features(tables: Tables, options: Options, predicting: bool) -> Options:
    features = tuple(dict.fromkeys(options.feature + options.category))
    texts = (name for name in features if name in options.category or not (predicting or tables.holds_numbers(name)))
    return replace(options, feature=features, category=tuple(texts))


def _with_quantity(tables: Tables, options: Options) -> Options:
    if options.reward or options.outcome or options.targets or options.won:
        return options
    reward = None if options.path or options.panel else _usual(tables, options, "reward")
    outcome = _usual(tables, options, "outcome")
    if reward and outcome:
        raise InputError(
            f"{tables.names[0]} has both a column {quoted(reward)} and a column {quoted(outcome)}. "
            f"Say which to predict, with --reward {reward} or --outcome {outcome}."
        )
    if not (reward or outcome):
        counts = "--won COL --lost COL, " if options.path else ""
        raise InputError(
            f'{tables.names[0]} has no column "reward" or "outcome". Say what to predict, with {counts}--outcome COL, '
            f"--reward COL, --reaches STATE or --time-until STATE. Its columns are "
            f"{', '.join(map(quoted, tables.columns[:15]))}{', …' if len(tables.columns) > 15 else '.'}"
        )
    return replace(options, reward=reward, outcome=outcome)


def _wanted(options: Options) -> dict[str, Column]:
    def state_kind(name: str) -> Kind:
        return Kind.NUMBER if name in options.bin else Kind.LABEL

    wanted = {f"episode{i}": Column(name, Kind.ID) for i, name in enumerate(options.episode)}
    for i, name in enumerate(options.state):
        wanted[f"state{i}"] = Column(name, state_kind(name))
    for i, name in enumerate(options.next_state):
        wanted[f"next_state{i}"] = Column(name, state_kind(options.state[i]), optional=True)
    for i, name in enumerate(options.panel):
        wanted[f"panel{i}"] = Column(name, state_kind("state"), optional=True)
    for i, name in enumerate(options.feature):
        wanted[f"feature{i}"] = Column(name, Kind.LABEL if name in options.category else Kind.NUMBER, optional=True)
    for key, kind in _ONE_COLUMN.items():
        if (column := getattr(options, key)) not in (None, FILE_ORDER):
            wanted[key] = Column(column, kind, optional=key not in _NEVER_EMPTY)
    return wanted


def _other_dates(tables: Tables, options: Options, order_given: bool) -> dict[str, Column]:
    """The dates that could show that an order which nobody asked for is wrong."""
    if order_given or options.path or options.panel or not options.episode:
        return {}
    if options.order is not None and tables.date_columns([options.order]):
        return {}
    used = (*options.episode, *options.state, options.order, options.clock, options.reward, options.outcome)
    others = tables.date_columns(name for name in tables.columns if name not in used)
    return {f"date{i}": Column(name, Kind.LOOSE_TIME, optional=True) for i, name in enumerate(others)}
