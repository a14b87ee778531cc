"""Which methods give the same estimates: two identities that the paper tests, and one that it only expects."""

from collections.abc import Callable

import numpy as np

from foretell.kernels.compiling import Floats
from foretell.methods.catalogue import fit_log
from foretell.methods.method import Settings
from foretell.papers.evidence import ROUNDING, Answer, Claim, identical
from foretell.papers.sutton_singh_1994.trials import INITIAL, Trials, backward_td, td

RUNS, TRIALS = 10, 100


def forward_listing(values: Floats, steps: Floats, outcomes: Floats) -> None:
    """TD(1/n) with traces, as the paper lists it. `td-1n` is itself a backward pass, so it could confirm nothing."""
    traces = np.zeros_like(values)
    for at in range(values.shape[1]):
        following = values[:, at + 1] if at + 1 < values.shape[1] else outcomes
        traces[:, at] = 1
        traces *= steps[:, [at]]
        values += (following - values[:, at])[:, None] * traces


def toward_returns(values: Floats, steps: Floats, outcomes: Floats) -> None:
    """From the last state to the first, move toward the λ-return of the values already updated.

    That is Gᵢ = V'ⱼ + λ(Gⱼ − V'ⱼ), which at λ = 0 is the paper's equation 5. At λ = 1 it is the outcome, whatever V'.
    """
    values += steps * (outcomes[:, None] - values)


def replaying_errors(values: Floats, steps: Floats, outcomes: Floats) -> None:
    """Make TD(1)'s updates last step first: each TD error, as the values then stand, goes to every state up to it."""
    following = outcomes
    for at in reversed(range(values.shape[1])):
        values[:, : at + 1] += steps[:, : at + 1] * (following - values[:, at])[:, None]
        following = values[:, at]


# The paper does not define backward TD(1).
READINGS = {
    "moving each state toward its λ-return": toward_returns,
    "making the trace updates in reverse order": replaying_errors,
}


def identities(random: np.random.Generator) -> tuple[list[Claim], Answer]:
    """Each pair of methods, at the end of the same runs on pyramids."""
    trials = Trials.on_pyramids(RUNS, TRIALS, random)
    td_1, backward = (trials.estimates([TRIALS], **options)[0] for options in (td(1, "1/n"), backward_td("1/n")))
    # A full fit averages the returns; the curves' `mc` is itself computed as TD(1).
    mc = np.array([fit_log(log, "mc", Settings(level=None)).value[trials.states] for log in trials.logs])
    claims = [
        identical(
            "Backward TD(0) with α = 1/n equals TD(1/n).", np.nanmax(np.abs(backward - _learn(trials, forward_listing)))
        ),
        identical("TD(1) with α = 1/n equals MC.", np.nanmax(np.abs(td_1 - mc))),
    ]
    return claims, _backward_td_1(trials, mc)


def _backward_td_1(trials: Trials, mc: Floats) -> Answer:
    gaps = {name: np.nanmax(np.abs(_learn(trials, update) - mc)) for name, update in READINGS.items()}
    endings = [f"{'yes' if gap < ROUNDING else 'no'} when read as {name}" for name, gap in gaps.items()]
    return Answer(
        f"Does backward TD(1) with α = 1/n equal MC? ({RUNS} pyramids, {TRIALS} trials)",
        [f"{name}: the largest difference is {gap:.2g}" for name, gap in gaps.items()],
        f"{'; '.join(endings)}.".capitalize(),
    )


def _learn(trials: Trials, update: Callable[[Floats, Floats, Floats], None]) -> Floats:
    """All trials on a pyramid have the same length, so the runs advance together as the rows of an array."""
    paths = np.stack([log.states.reshape(TRIALS, -1) for log in trials.logs], axis=1)
    outcomes = np.stack([log.rewards[log.offsets[1:] - 1] for log in trials.logs], axis=1)
    run = np.arange(RUNS)[:, None]
    values = np.full((RUNS, len(trials.logs[0].labels)), INITIAL)
    counts = np.zeros_like(values)
    for path, outcome in zip(paths, outcomes, strict=True):
        counts[run, path] += 1
        along = values[run, path]
        update(along, 1 / counts[run, path], outcome)
        values[run, path] = along
    return values[:, trials.states]
