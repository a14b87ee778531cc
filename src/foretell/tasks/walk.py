"""The bounded random walk."""

from functools import cached_property

import numpy as np

from foretell.arguments import whole_number
from foretell.episodes.arrays import finite_numbers
from foretell.kernels.compiling import Floats
from foretell.tasks.checks import MAX_STATES
from foretell.tasks.moves import Moves
from foretell.tasks.task import Task


def random_walk(n: int = 5, outcomes: tuple[float, float] = (0.0, 1.0)) -> Task:
    """`n` states in a row (Sutton 1988). From the middle, step left or right with equal chance until falling off.

    `outcomes` are earned at the left and the right end. Sutton and Barto's 19-state walk has (-1, 1).
    """
    left, right = finite_numbers("outcomes", outcomes, 2)
    return RandomWalk(whole_number("n", n, 1, MAX_STATES), left, right)


class RandomWalk(Task):
    """The gambler's ruin has closed forms, which stay exact at sizes where a solve loses most of its digits."""

    def __init__(self, size: int, left: float, right: float) -> None:
        states = np.arange(size)
        moves = Moves.of(
            size,
            (states[1:], states[:-1], 0.5, 0.0),
            (0, size, 0.5, left),
            (states[:-1], states[1:], 0.5, 0.0),
            (size - 1, size, 0.5, right),
            (size, size // 2, 1.0, 0.0),
        )
        super().__init__("random walk", moves)
        self._outcomes = left, right
        self._from_left: Floats = np.arange(1.0, size + 1)
        self._from_right: Floats = self._from_left[::-1]

    @cached_property
    def values(self) -> Floats:
        left, right = self._outcomes
        return (left * self._from_right + right * self._from_left) / (len(self) + 1)

    @cached_property
    def visits(self) -> Floats:
        return self.visit_probabilities * 2 * self._from_left * self._from_right / (len(self) + 1)

    @cached_property
    def visit_probabilities(self) -> Floats:
        middle = len(self) // 2
        return np.minimum((middle + 1) / self._from_left, (len(self) - middle) / self._from_right)
