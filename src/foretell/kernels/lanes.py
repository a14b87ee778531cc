"""TD(λ) under many constant step sizes at once, for sweeps. It is traces.py with a lane per step size.

The lanes share the episodes and λ, and so P and the list of active states. That leaves a loop over the lanes with no
branch in it, which compiles to vector instructions.
"""

import numpy as np

from foretell.kernels.compiling import Floats, Indices, Offsets, inlined, kernel_with
from foretell.kernels.traces import DUTCH, FAINT, FOLD_BELOW, REPLACING


@inlined
def _fold(b: Floats, u: Floats, errors: Floats, recency: Floats, active: Offsets, count: int, product: float) -> int:
    """Bring P to 1 and C to 0. A state's `recency` is what a replacing trace of it would be, over P."""
    kept = 0
    for k in range(count):
        state = np.uint64(active[k])
        factor = product if recency[state] * product > FAINT else 0.0
        recency[state] *= factor
        for lane in range(len(errors)):
            b[state, lane] += u[state, lane] * errors[lane]
            u[state, lane] *= factor
        active[kept] = state
        kept += factor > 0.0
    errors[:] = 0.0
    return kept


@kernel_with(fastmath={"contract"})
def td_errors(
    states: Indices,
    rewards: Floats,
    offsets: Offsets,
    truth: Floats,
    alphas: Floats,
    settings: tuple[float, float, float],
    kind: int,
    squares: Floats,
) -> None:
    """Add to squares[run, episode, lane] the squared errors of all the states after each of these finished episodes."""
    discount, lambda_, initial = settings
    runs, length, lanes = squares.shape
    size = len(truth)
    # One more row stands for the ending, and stays 0.
    b, u, recency = np.zeros((size + 1, lanes)), np.zeros((size + 1, lanes)), np.zeros(size)
    errors, old, ahead = np.zeros(lanes), np.zeros(lanes), np.zeros(lanes)
    active = np.zeros(size + 1, np.int64)
    kept, dutch = (0.0 if kind == REPLACING else 1.0), (1.0 if kind == DUTCH else 0.0)
    for episode in range(runs * length):
        if episode % length == 0:
            b[:size], u[:] = initial, 0.0
        old[:] = 0.0
        product, count, stop = 1.0, 0, offsets[episode + 1]
        for row in range(offsets[episode], stop):
            i, j = np.uint64(states[row]), np.uint64(states[row + 1] if row + 1 < stop else size)
            reward, inverse = rewards[row], 1.0 / product
            active[count] = i
            count += recency[i] == 0.0
            recency[i] = inverse
            for lane in range(lanes):
                ahead[lane] = b[j, lane] + u[j, lane] * errors[lane]
            for lane in range(lanes):
                value, alpha = b[i, lane] + u[i, lane] * errors[lane], alphas[lane]
                lag = dutch * (value - old[lane])
                u[i, lane] = (kept - dutch * alpha) * u[i, lane] + alpha * inverse
                b[i, lane] = value - alpha * lag - u[i, lane] * errors[lane]
                errors[lane] += (reward + discount * ahead[lane] - value + lag) * product
            for lane in range(lanes if kind == DUTCH else 0):
                old[lane] = ahead[lane]
            product *= discount * lambda_
            if product < FOLD_BELOW or row + 1 == stop:
                count = _fold(b, u, errors, recency, active, count, product if row + 1 < stop else 0.0)
                product = 1.0
        for state in range(size):
            for lane in range(lanes):
                squares[episode // length, episode % length, lane] += (b[state, lane] - truth[state]) ** 2
