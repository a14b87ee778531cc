"""What the result says, picked out for a reader in a hurry."""

from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from foretell.display.tables import shortened
from foretell.display.view import View
from foretell.kernels.compiling import Flags, Floats
from foretell.wording import count, counted

_ENOUGH = 30
_MOST_STEPS = 5
_MOST_HISTORY_ROWS = 8


class Step(NamedTuple):
    source: str
    target: str
    change: str
    times: str
    size: float
    """Against the largest listed, from 0 to 100."""
    history_matters: bool
    """At either end. The episodes that take this step may then fare otherwise than the two values suggest."""


def headline(view: View) -> Markup:
    """The main finding. `Markup.format` escapes what it is given."""
    if np.isnan(view.value).all():
        return Markup("This log cannot give a value for any state. The notes at the end say why.")
    if "difference" in view.values.columns and np.isfinite(view.values.columns["difference"]).any():
        return _between_groups(view)
    return _between_states(view)


def steps(view: View) -> tuple[list[Step], list[Step]]:
    """The common steps that gain most and that lose most: the reward, plus the next value, less this one."""
    seen = view.values.transitions
    if seen is None or view.values.model:
        return [], []
    rewards = 0 if seen.rewards is None else seen.rewards
    change = rewards + view.result.settings.discount * view.value[seen.target] - view.value[seen.source]
    noise = 1e-9 * np.nanmax(np.abs(view.value), initial=0)
    common = np.flatnonzero(_well_supported(seen.counts, np.isfinite(change) & (seen.source != seen.target)))
    ranked = common[np.argsort(change[common], kind="stable")]
    gains, losses = ranked[change[ranked] > noise][::-1][:_MOST_STEPS], ranked[change[ranked] < -noise][:_MOST_STEPS]
    largest = np.abs(change[common]).max(initial=0)

    def step(index: int) -> Step:
        ends = [seen.source[index], seen.target[index]]
        names = view.names(ends[:1], grouped=False) + view.names(ends[1:])
        source, target = (name + " *" * bool(view.history_matters[end]) for name, end in zip(names, ends, strict=True))
        size, times = round(100 * abs(change[index]) / largest, 1), counted(seen.counts[index], "time")
        return Step(
            source, target, view.digits.change(change[index]), times, size, bool(view.history_matters[ends].any())
        )

    return [step(index) for index in gains], [step(index) for index in losses]


def history(view: View) -> list[tuple[str, ...]]:
    """The most visited states where history matters: name, what followed, what the state alone implies, visits."""
    states = np.flatnonzero(view.history_matters)
    states = states[np.argsort(-view.values.visits[states], kind="stable")[:_MOST_HISTORY_ROWS]]
    columns = view.values.columns
    return [
        (name, view.digits(columns["mc"][state]), view.digits(columns["ce"][state]), count(view.values.visits[state]))
        for state, name in zip(states, view.names(states), strict=True)
    ]


def _between_states(view: View) -> Markup:
    """The two extremes, judged by the cautious ends of their intervals so that a lucky rare state is not one."""
    states = np.flatnonzero(_well_supported(view.values.episodes, np.isfinite(view.value)))
    # The luckiest of n estimates is about √(2 ln n) standard errors off, and an interval reaches about two.
    caution = max(1, np.sqrt(2 * np.log(2 * len(states))) / 2)
    low, high = ((view.value + caution * np.nan_to_num(end - view.value))[states] for end in (view.low, view.high))
    clear = low.max() > high.min()
    top, bottom = states[
        [low.argmax(), high.argmin()] if clear else [view.value[states].argmax(), view.value[states].argmin()]
    ]
    words = {
        "quantity": _subject(view),
        "top": view.digits(view.value[top]),
        "bottom": view.digits(view.value[bottom]),
        "best": view.names([top])[0],
        "worst": view.names([bottom])[0],
    }
    if len(states) == 1:
        return Markup("The {quantity} is <b>{top}</b> at <q>{best}</q>.").format(**words)
    if words["top"] == words["bottom"]:
        return Markup("The {quantity} is about <b>{top}</b> in all the common states.").format(**words)
    doubt = "" if clear else ", but the log is too small to be sure of the difference"
    sentence = Markup(
        "The {quantity} is <b>{top}</b> at <q>{best}</q>, against <b>{bottom}</b> at <q>{worst}</q>{doubt}."
    )
    return sentence.format(**words, doubt=doubt)


def _between_groups(view: View) -> Markup:
    """The difference at the state that most episodes pass, since the largest of many differences would flatter."""
    change, low, high = (view.values.columns[name] for name in ("difference", "difference_low", "difference_high"))
    second = np.flatnonzero((view.group_of == view.groups[-1]).to_numpy() & np.isfinite(change))
    state = second[view.values.episodes[second].argmax()]
    verdict = ""
    if np.isfinite(low[state]):
        clear = low[state] > 0 or high[state] < 0
        verdict = ", a gap that is unlikely to be luck" if clear else ", a gap that could be luck"
    return Markup(
        "At <q>{name}</q>, the {quantity} is <b>{theirs}</b> for {by} <q>{second}</q> and <b>{ours}</b> for "
        "{by} <q>{first}</q>{verdict}."
    ).format(
        name=view.names([state], grouped=False)[0],
        quantity=_subject(view),
        by=shortened(view.by, 40),
        first=shortened(view.groups[0], 40),
        second=shortened(view.groups[-1], 40),
        ours=view.digits(view.value[state] - change[state]),
        theirs=view.digits(view.value[state]),
        verdict=verdict,
    )


def _subject(view: View) -> str:
    """The quantity as it reads after "the"."""
    quantity = view.quantity
    if " still to come" in quantity:
        return quantity.replace("expected", "expected total of", 1)
    if quantity.startswith(("chance", "expected")):
        return quantity
    return f"expected {quantity}" if quantity.startswith("time") else f"expected number of {quantity}"


def _well_supported(counts: Floats, usable: Flags) -> Flags:
    """The usable ones seen often enough to name; in a small log, the commoner half."""
    ranked = np.sort(counts[usable])[::-1]
    enough: float = min(_ENOUGH, ranked[len(ranked) // 2]) if len(ranked) else 0
    if len(ranked) > 1 and ranked[1] >= _ENOUGH:
        enough = _ENOUGH
    return usable & (counts >= enough)
