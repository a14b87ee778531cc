"""TD(λ) with the values held still for an episode or a whole log, by one backward pass and no traces.

Summed over an episode, the increments δ_t e_t give each visit the error of its λ-return, D_t = δ_t + γλ D_{t+1}.
A replacing trace starts afresh at the state's next visit t', so that (γλ)^(t' − t) D_t' comes off.
"""

import numpy as np

from foretell.kernels.compiling import Floats, Indices, inlined, kernel
from foretell.kernels.rows import RowArrays

# The columns of a table with one row per state. The last two describe the state's next visit in this episode.
VALUE, VISITS, INCREMENT, NEXT_ROW, NEXT_ERROR = range(5)


@inlined
def _add_increments(
    states: Indices,
    rewards: Floats,
    start: int,
    stop: int,
    finished: bool,
    weight: float,
    table: Floats,
    settings: tuple[float, float, float],
    replacing: bool,
) -> None:
    discount, lambda_, paid = settings
    ahead = 0.0 if finished else table[states[stop], VALUE]
    error = 0.0
    for row in range(stop - 1, start - 1, -1):
        state = np.uint32(states[np.uint64(row)])
        value = table[state, VALUE]
        error = paid * rewards[np.uint64(row)] + discount * ahead - value + discount * lambda_ * error
        table[state, INCREMENT] += weight * error
        table[state, VISITS] += weight
        ahead = value
        if replacing:
            gap = table[state, NEXT_ROW] - row
            if gap > 0:
                table[state, INCREMENT] -= weight * (discount * lambda_) ** gap * table[state, NEXT_ERROR]
            table[state, NEXT_ROW] = row
            table[state, NEXT_ERROR] = error


@kernel
def td_by_episode(
    rows: RowArrays, table: Floats, settings: tuple[float, float, float, float], replacing: bool
) -> float:
    """Apply each episode's increments at its end, with each state's step size by then. Returns the largest |V|."""
    states, rewards, starts, stops, finished = rows
    discount, lambda_, alpha, decay = settings
    peak = 0.0
    for episode in range(len(starts)):
        start, stop = starts[episode], stops[episode]
        _add_increments(
            states, rewards, start, stop, finished[episode], 1.0, table, (discount, lambda_, 1.0), replacing
        )
        for row in range(start, stop):
            state = np.uint32(states[np.uint64(row)])
            table[state, VALUE] += table[state, INCREMENT] * alpha / (1.0 + decay * (table[state, VISITS] - 1.0))
            table[state, INCREMENT] = table[state, NEXT_ROW] = 0.0
            if abs(table[state, VALUE]) > peak:
                peak = abs(table[state, VALUE])
    return peak


@kernel
def present(
    rows: RowArrays, weights: Floats, values: Floats, settings: tuple[float, float, float], replacing: bool
) -> Floats:
    """The table after one presentation of episodes that lie in order. Its increments are b − A·values.

    `settings` holds γ, λ and a factor on the rewards, which leaves −A·values if it is 0.
    """
    states, rewards, starts, stops, finished = rows
    table = np.zeros((len(values), 5))
    for state in range(len(values)):
        table[state, VALUE] = values[state]
    for episode in range(len(starts)):
        start, stop = starts[episode], stops[episode]
        _add_increments(states, rewards, start, stop, finished[episode], weights[episode], table, settings, replacing)
    return table
