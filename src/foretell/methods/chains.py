"""`auto`, `ce`, `mc` and `mc-first`: the methods that solve a log's sums, in whatever order the episodes come."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foretell.episodes.log import Log
from foretell.kernels.compiling import Flags
from foretell.methods.auto import Blend
from foretell.methods.method import Method, Settings
from foretell.methods.values import Intervals, Transitions, Values
from foretell.solving.chains import Solution, solve_log
from foretell.solving.intervals import Doubt
from foretell.solving.noise import Noise
from foretell.solving.tally import Tally, Tallying
from foretell.wording import quoted

_FAR_BEYOND = 10


def tallying(method: str, settings: Settings) -> Tallying:
    """The sums that a method needs."""
    kinds = ("mc", "ce") if method == "auto" else (method,)
    return Tallying(kinds, settings.discount, grouped=method == "auto" or settings.level is not None)


def fit_chain(method: str, log: Log, settings: Settings) -> Values:
    """Fit one of these methods."""
    tally, solutions, errors = solve_log(log, tallying(method, settings))
    census = tally.census
    bounds = census.extremes.bounds(np.concatenate([each.value for each in solutions.values()]))
    noise = {kind: Noise.of(tally, kind, solutions[kind], errors.pop(kind), bounds) for kind in list(errors)}
    doubts = {kind: Doubt.of(solutions[kind], noise[kind], census.extremes) for kind in noise}
    main = solutions["ce" if method == "auto" else method]
    value, notes = main.shown, _notes_on_nulls(tally, main) + _notes_on_waiting(tally, main)
    columns: dict[str, NDArray[Any]] = {}
    if method == "auto":
        blend = Blend(solutions["mc"], solutions["ce"], noise["mc"], noise["ce"], bounds)
        value, doubts["auto"] = blend.value, blend.doubt(doubts["mc"], doubts["ce"])
        columns = {kind: np.clip(each.shown, *bounds) for kind, each in solutions.items()}
        columns["history_matters"] = blend.history_matters
        notes += _notes_on_history(tally, blend.history_matters)
    value = np.clip(value, *bounds)  # of rounding errors
    return Values(
        labels=tally.labels,
        value=value,
        visits=census.visits,
        episodes=census.episodes,
        total_episodes=census.total,
        unfinished_episodes=census.unfinished,
        intervals=Intervals(*doubts[method].error_bars(value, settings.level, bounds)) if settings.level else None,
        columns=columns,
        bounds=bounds,
        notes=tuple(notes),
        transitions=transitions_of(tally),
        absent=census.absent,
    )


def transitions_of(tally: Tally) -> Transitions:
    """The distinct steps of a log, with their counts and mean rewards."""
    steps = tally.totals["ce"].links.tocoo()
    return Transitions(steps.row, steps.col, steps.data.real.copy(), steps.data.imag / steps.data.real)


def _notes_on_nulls(tally: Tally, solution: Solution) -> list[str]:
    notes = []
    if (null := ~solution.known & ~tally.census.absent).any():
        notes.append(f"No value for {_some(tally, null)}: too few of the episodes there were followed to an ending.")
    if tally.cut:
        episodes = "1 unfinished episode was" if tally.cut == 1 else f"{tally.cut:,.0f} unfinished episodes were"
        notes.append(f"{episodes} cut back to the last state that has a value, which widens the intervals.")
    return notes


def _notes_on_waiting(tally: Tally, solution: Solution) -> list[str]:
    """An ending that nobody named looks like a state that is almost never left, and blows up every value."""
    census, size = tally.census, np.abs(np.nan_to_num(solution.shown))
    most = max(census.extremes.greatest_return, -census.extremes.least_return)
    at = int((census.stops * size).argmax())
    departures = solution.visits[at] - tally.totals["ce"].links[at, at].real
    if census.stops[at] <= _FAR_BEYOND * departures or size[at] <= _FAR_BEYOND * most:
        return []
    return [
        f"Warning: {_some(tally, np.arange(len(size)) == at)} is worth {size[at] / most:,.0f} times the most that any "
        f"episode has earned, because unfinished episodes stand there ({census.stops[at]:,.0f}) and almost none leave. "
        "If it is an ending, name it with --ends."
    ]


def _notes_on_history(tally: Tally, flagged: Flags) -> list[str]:
    if not flagged.any():
        return []
    return [
        f"History matters in {_some(tally, flagged)}: what follows depends on how an episode got there, so the values "
        "lean on plain averages of outcomes. Try --history 1, or a richer state."
    ]


def _some(tally: Tally, chosen: Flags) -> str:
    """How many states are chosen, and the names of the most visited."""
    index = np.flatnonzero(chosen)
    index = index[tally.labels.take(index).natural_order()]
    busiest = index[np.argsort(-tally.census.visits[index], kind="stable")[:3]]
    names = ", ".join(quoted(name, 40) for name in tally.labels.take(busiest).text())
    return f"state {names}" if len(index) == 1 else f"{len(index):,} states ({names}{', …' * (len(index) > 3)})"


METHODS = tuple(Method(name, partial(fit_chain, name)) for name in ("auto", "ce", "mc", "mc-first"))
