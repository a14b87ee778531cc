"""The transition graph as an arc diagram: states in a column by value, so that no label ever hides another."""

from dataclasses import dataclass

import numpy as np

from foretell.display.view import View
from foretell.errors import InputError
from foretell.kernels.compiling import Offsets

_ARCS_PER_STATE = 2.5


@dataclass(frozen=True)
class Arc:
    """A step between two states. It bulges to the right if it leads up, and to the left if it leads down."""

    source: int
    target: int
    count: float
    start: float
    end: float
    """Where it leaves and arrives, in rows from the top."""
    reach: float
    """How far it bulges, up to 1."""
    weight: float
    """How heavily it is drawn, up to 1."""

    @property
    def rises(self) -> bool:
        return self.end < self.start


@dataclass(frozen=True)
class Network:
    states: Offsets
    """From the top down."""
    arcs: list[Arc]
    """The lightest first."""


def network_of(view: View, limit: int) -> Network:
    """The `limit` most visited states and the commonest steps between them, but for steps that stay in place."""
    steps = view.values.transitions
    if steps is None:
        raise InputError(f"This fit by {view.result.method} kept no transitions to draw. Fit with method auto or ce.")
    states = view.most_visited(limit)
    states = states[np.argsort(-view.value[states], kind="stable")]
    row_of = np.full(len(view.value), -1)
    row_of[states] = np.arange(len(states))
    source, target = row_of[steps.source], row_of[steps.target]
    inside = np.flatnonzero((source >= 0) & (target >= 0) & (source != target) & (steps.counts > 0))
    inside = inside[np.argsort(-steps.counts[inside], kind="stable")]
    # The commonest way into and out of each state is always drawn, so that none floats free.
    drawn = np.arange(len(inside)) < _ARCS_PER_STATE * len(states)
    for ends in (source, target):
        drawn[np.unique(ends[inside], return_index=True)[1]] = True
    kept = inside[drawn][::-1]
    longest = np.abs(source - target)[kept].max(initial=1)
    arcs = []
    for step in kept:
        # Arcs leave a state on the side that faces their target, and long ones nearer its middle, so few cross.
        span = abs(int(target[step] - source[step])) / longest
        offset = np.sign(target[step] - source[step]) * (0.24 - 0.14 * span)
        arcs.append(
            Arc(
                int(steps.source[step]),
                int(steps.target[step]),
                float(steps.counts[step]),
                start=source[step] + offset,
                end=target[step] - offset,
                reach=0.12 + 0.88 * span,
                weight=float(np.sqrt(steps.counts[step] / steps.counts[kept[-1]])),
            )
        )
    return Network(states, arcs)
