"""`ft.compare`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import polars as pl

from foretell.arguments import several, whole_number
from foretell.display.comparison import comparison_sheet
from foretell.episodes.episodes import Episodes
from foretell.episodes.origin import Origin
from foretell.errors import InputError
from foretell.evaluation.compare import Candidate, cross_validate, verdict
from foretell.methods.catalogue import method_named, split_options
from foretell.methods.features import OPTIONS as FEATURE_OPTIONS
from foretell.methods.method import Settings
from foretell.reading.options import Options
from foretell.reading.read import read
from foretell.wording import quoted

MAX_FOLDS = 100


@dataclass(frozen=True, repr=False)
class Comparison:
    """Held-out squared errors, best first, and what they say."""

    table: pl.DataFrame
    verdict: str
    origin: Origin

    def __repr__(self) -> str:
        return comparison_sheet(self.table, self.verdict).render().rstrip()


def compare(
    source: Any,
    method: str | Sequence[str] | None = None,
    *,
    states: Sequence[str | Sequence[str]] = (),
    history: int | Sequence[int] | None = None,
    bin: Any = None,
    folds: int = 5,
    discount: float = 1.0,
    **options: Any,
) -> Comparison:
    """Cross-validate methods and state definitions by episode, beside the overall mean.

    Args:
        source: As for `ft.fit`. It is held in memory.
        method: The methods to try; `auto`, `mc` and `ce` if not given.
        states: Sets of state columns to try, besides `state=`.
        history: One or several numbers of earlier states to try.
        bin: As for `ft.read`, or a list of such to try. Among texts such as "x=8", a repeated column is an alternative.
        folds: How many parts the episodes are dealt into.
        discount: As for `ft.fit`.
        **options: Reading options, and options for those methods that take them. `feature=` adds a candidate.
    """
    folds = whole_number("folds", folds, 2, MAX_FOLDS)
    tuning, reading = split_options(options)
    methods = [method_named(name) for name in (() if method is None else several(method)) or ("auto", "mc", "ce")]
    if not isinstance(source, Episodes):
        logs = dict(_read_each(source, list(states), [] if history is None else several(history), bin, reading))
    elif reading or states or history is not None or bin:
        raise InputError("These episodes are already read. To compare state definitions, give their file or frame.")
    else:
        logs = {", ".join(source.labels.frame.columns): source}

    candidates = []
    for name, log in logs.items():
        takes = {row.name: row.options for row in methods} if log.features is None else {"lstd": FEATURE_OPTIONS}
        for each, names in takes.items():
            settings = Settings.checked(discount, None, {key: tuning[key] for key in names if key in tuning})
            candidates.append(Candidate(name, each, settings, log))
    for unused in tuning.keys() - {key for each in candidates for key in each.settings.options}:
        raise InputError(f"None of these methods has the option {quoted(unused.rstrip('_'))}.")
    table = cross_validate(candidates, folds)
    return Comparison(table, verdict(table), candidates[0].log.origin)


def _read_each(
    source: Any, states: list[Any], histories: list[int], bins: Any, reading: dict[str, Any]
) -> Iterator[tuple[str, Episodes]]:
    """The log under each definition of the state, with that definition's name."""
    tables = Options.parse(**reading).open(source)
    features = {key: reading.pop(key) for key in ("feature", "category") if key in reading}
    if features:
        names = ", ".join(name for given in features.values() for name in several(given))
        yield f"features {names}", read(tables, **reading, **features)
    if "state" in reading:
        states = [reading.pop("state"), *states]
    if features and not states:
        return
    sets = [[] if columns is None else several(columns) for columns in states or [None]]
    for columns, history in product(sets, histories or [0]):
        elsewhere = {name.casefold() for other in sets for name in other} - {name.casefold() for name in columns}
        for cuts in _binnings(bins, elsewhere):
            log = read(tables, **reading, state=columns or None, history=history, bin=cuts or None)
            named = [_binned_name(column, cuts) for column in columns or log.origin.options.get("state") or ["state"]]
            yield ", ".join(named) + f" + history {history}" * bool(history), log


def _binnings(bins: Any, elsewhere: set[str]) -> list[dict[str, Any]]:
    """Each way to bin, less the columns of other sets. Repeated columns pair up in order: x=4 y=3 x=8 y=6 makes two."""
    given = [] if bins is None else [bins] if isinstance(bins, str | Mapping) else list(bins)
    ways = [Options.parse(bin=each).bin for each in given]
    if all(isinstance(each, str) for each in given):
        choices: dict[str, list[Any]] = {}
        for column, cuts in (item for way in ways for item in way.items()):
            choices.setdefault(column, []).append(cuts)
        most = max(map(len, choices.values()), default=1)
        ways = [{column: cuts[min(i, len(cuts) - 1)] for column, cuts in choices.items()} for i in range(most)]
    return [{column: cuts for column, cuts in way.items() if column.casefold() not in elsewhere} for way in ways]


def _binned_name(column: str, cuts: dict[str, Any]) -> str:
    cut = next((each for name, each in cuts.items() if name.casefold() == column.casefold()), None)
    if cut is None:
        return column
    return f"{column}={cut if isinstance(cut, int) else ','.join(f'{edge:g}' for edge in cut)}"
