"""`auto`, `ce`, `mc` and `mc-first`: the methods that solve a log's sums, in whatever order the episodes come."""

from functools import partial

import numpy as np

from foretell.episodes.keys import stable_keys
from foretell.episodes.log import Log
from foretell.methods.blend import blend
from foretell.methods.method import Method, Settings
from foretell.methods.values import Intervals, Transitions, Values
from foretell.solving.chains import solve_log
from foretell.solving.intervals import critical_values, doubt_from_cuts, score_interval
from foretell.solving.noise import Noise, room
from foretell.solving.tally import Tallying


def tallying(method: str, settings: Settings) -> Tallying:
    """The sums that a method needs."""
    kinds = ("mc", "ce") if method == "auto" else (method,)
    return Tallying(kinds, settings.discount, grouped=method == "auto" or settings.level is not None)


def fit_chain(method: str, log: Log, settings: Settings) -> Values:
    """Fit one of these methods. The log is only ever asked to `fold` a `Tallying`."""
    tally, solutions = solve_log(log, tallying(method, settings))
    census = tally.census
    bounds = census.extremes.bounds(np.concatenate([each.value for each in solutions.values()]))
    keys = stable_keys(tally.labels.frame)
    noise = {
        kind: Noise.of(
            solutions[kind],
            sums.errors(solutions[kind].value, settings.discount),
            census.episodes,
            keys,
            bounds,
            1 if kind == "ce" else 2,
        )
        for kind, sums in tally.grouped.items()
    }
    columns = {}
    main = solutions["ce" if method == "auto" else method]
    value = main.shown
    intervals = None
    if method == "auto":
        mc, ce = solutions["mc"], solutions["ce"]
        influence = noise["ce"].influence - noise["mc"].influence
        variance = (
            np.maximum(
                (influence**2).sum(axis=1), noise["mc"].dispersion * room(ce.value, bounds) - noise["ce"].variance
            )
            + 1e-300
        )
        weight, _ = blend(ce.value - mc.value, variance, census.episodes, influence)
        value = weight * ce.shown + (1 - weight) * mc.value
        dispersion = weight * noise["ce"].dispersion + (1 - weight) * noise["mc"].dispersion
        columns = {"mc": mc.shown, "ce": ce.shown, "history_matters": weight < 0}
    elif noise:
        dispersion = noise[method].dispersion
    if settings.level is not None:
        low, high = score_interval(
            value, dispersion, critical_values(settings.level, np.minimum(census.episodes, 1000)), bounds
        )
        fall, rise = doubt_from_cuts(main, census.extremes)
        intervals = Intervals(
            np.clip(low - fall, *bounds), np.clip(high + rise, *bounds), np.sqrt(dispersion * room(value, bounds))
        )
    steps = tally.totals["ce"].links.tocoo()
    return Values(
        tally.labels,
        value,
        census.visits,
        census.episodes,
        census.total,
        census.unfinished,
        intervals,
        columns,
        bounds,
        transitions=Transitions(steps.row, steps.col, steps.data.real, steps.data.imag / steps.data.real),
    )


METHODS = tuple(Method(name, partial(fit_chain, name)) for name in ("auto", "ce", "mc", "mc-first"))
