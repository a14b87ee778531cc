"""Tasks that count the cost of getting somewhere, with nothing drawn at random."""

from math import isqrt

import numpy as np

from foretell.arguments import whole_number
from foretell.tasks.checks import MAX_STATES
from foretell.tasks.moves import Moves
from foretell.tasks.task import Task


def boyan(n: int = 13) -> Task:
    """Boyan's chain: from state n − 1 down to 0, by one or two at a cost of 3. The step from 1 costs 2. V(i) = −2i."""
    n = whole_number("n", n, 2, MAX_STATES)
    upper = np.arange(2, n)[:, None]
    moves = Moves.of(n, (upper, upper - [1, 2], 0.5, -3.0), (1, 0, 1.0, -2.0), (0, n, 1.0, 0.0), (n, n - 1, 1.0, 0.0))
    return Task("Boyan's chain", moves)


def grid(size: int = 8) -> Task:
    """From one corner of a square to the opposite one at a cost of 1 a step. State `row * size + column` is a cell.

    Right and down have chance 0.32 each, left and up 0.18, and a wall leaves the state as it is. Reaching the last
    cell ends the episode, so it is not a state.
    """
    size = whole_number("size", size, 2, isqrt(MAX_STATES))
    goal = size * size - 1
    cells = np.arange(goal)[:, None]
    rows = np.clip(cells // size + [0, 1, 0, -1], 0, size - 1)
    columns = np.clip(cells % size + [1, 0, -1, 0], 0, size - 1)
    return Task(
        "grid", Moves.of(goal, (cells, rows * size + columns, [0.32, 0.32, 0.18, 0.18], -1.0), (goal, 0, 1.0, 0.0))
    )
