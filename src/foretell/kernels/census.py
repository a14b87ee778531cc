"""A running count of how often each state has been seen, at a cost that does not depend on the number of states."""

import numpy as np

from foretell.kernels.compiling import Floats, kernel
from foretell.kernels.rows import RowArrays

# The columns of a table with one row per state. LATEST numbers the last episode that visited it, from 1.
VISITS, EPISODES, LATEST, ENDED = range(4)


@kernel
def count_on(rows: RowArrays, weights: Floats, table: Floats, before: int) -> float:
    """Count episodes that follow `before` others; ENDED counts the visits of finished ones. Returns the largest |r|."""
    states, rewards, starts, stops, finished = rows
    largest = 0.0
    for episode in range(len(starts)):
        serial, ended, weight = float(before + episode + 1), 1.0 * finished[episode], weights[episode]
        for row in range(starts[episode], stops[episode]):
            state, reward = np.uint32(states[np.uint64(row)]), abs(rewards[np.uint64(row)])
            table[state, VISITS] += weight
            table[state, EPISODES] += weight * (table[state, LATEST] != serial)
            table[state, LATEST] = serial
            table[state, ENDED] += ended
            if reward > largest:
                largest = reward
    return largest
