"""The TD family's rows of the catalogue, and the rule behind every method that can learn as episodes come."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from foretell.arguments import options_of
from foretell.episodes.log import Log
from foretell.methods.chains import transitions_of
from foretell.methods.method import Method, Settings
from foretell.methods.tabular.backward import Corrected, Refreshed, TD1n, TDnn, btd
from foretell.methods.tabular.least_squares import lstd
from foretell.methods.tabular.model import Model
from foretell.methods.tabular.rule import Rule
from foretell.methods.tabular.tallied import Tallied
from foretell.methods.tabular.td import td, true_online
from foretell.methods.tabular.traced import HL
from foretell.methods.values import Values
from foretell.progress import report
from foretell.solving.tally import Tally, Tallying

RULES: dict[str, Callable[..., Rule]] = {
    "td": td,
    "btd": btd,
    "td-1n": TD1n,
    "td-nn": TDnn,
    "tdc": Corrected,
    "tdc-plus": Refreshed,
    "true-online": true_online,
    "lstd": lstd,
    "hl": HL,
}


def rule_for(method: str, settings: Settings) -> Rule:
    """A fresh rule for a method of the catalogue, whose option names have been checked."""
    if method in RULES:
        return RULES[method](settings.discount, **settings.options)
    return Tallied(method, settings.discount, settings.level)


def fit_in_order(method: str, log: Log, settings: Settings) -> Values:
    """Learn from a log's episodes one after another."""
    model = Model(method, rule_for(method, settings))
    tally: Tally | None = None
    for batch in log.batches():
        model.learn(batch)
        added = Tallying((), settings.discount, grouped=False)(batch)
        tally = added if tally is None else tally + added
        report("Learning", model.steps)
    values = model.values([])
    return values if tally is None else _with_graph(values, tally)


def _with_graph(values: Values, tally: Tally) -> Values:
    """What plots and reports also need, and a learner does not keep. Both have met the states in the same order."""
    values = replace(values, transitions=transitions_of(tally))
    low, high = tally.census.extremes.bounds(values.value)
    clipped = np.clip(values.value, low, high)
    if (np.abs(clipped - values.value) > 1e-9).any():
        note = "Some values lie outside what the rewards allow, because of the step size or the initial value."
        return replace(values, notes=(*values.notes, note))
    return replace(values, value=clipped, bounds=(low, high))


METHODS = tuple(
    Method(name, partial(fit_in_order, name), options_of(rule), ordered=name != "lstd") for name, rule in RULES.items()
)
