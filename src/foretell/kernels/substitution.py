"""`mc` and `ce` after each of many checkpoints, on a small chain whose steps all lead to higher states."""

import numpy as np

from foretell.kernels.compiling import Floats, Indices, Offsets, kernel


@kernel
def solve_at_checkpoints(
    states: Indices, rewards: Floats, offsets: Offsets, checkpoints: Offsets, mc: Floats, ce: Floats
) -> None:
    """Fill row k of `mc` and `ce` from the first checkpoints[k] episodes, with NaN for a state not yet visited."""
    size = mc.shape[1]
    visits, returns, earned = np.zeros(size), np.zeros(size), np.zeros(size)
    counts = np.zeros((size, size))
    episode = 0
    for k in range(len(checkpoints)):
        while episode < checkpoints[k]:
            to_come, last = 0.0, offsets[episode + 1] - 1
            for row in range(last, offsets[episode] - 1, -1):
                state = states[row]
                to_come += rewards[row]
                visits[state] += 1
                returns[state] += to_come
                earned[state] += rewards[row]
                if row < last:
                    counts[state, states[row + 1]] += 1
            episode += 1
        for state in range(size - 1, -1, -1):
            total = earned[state]
            for successor in range(state + 1, size):
                if counts[state, successor]:
                    total += counts[state, successor] * ce[k, successor]
            ce[k, state] = total / visits[state]
            mc[k, state] = returns[state] / visits[state]
