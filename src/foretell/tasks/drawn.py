"""Tasks whose transitions are drawn at random. The same seed gives the same task."""

from math import isqrt

import numpy as np

from foretell.arguments import whole_number
from foretell.kernels.compiling import Flags, Floats, Offsets
from foretell.tasks.checks import MAX_STATES, Seed, generator
from foretell.tasks.moves import Moves
from foretell.tasks.task import Task

ACYCLIC_STATES = 14


def pyramid(height: int = 15, seed: Seed = 0) -> Task:
    """Sutton and Singh's pyramid: from the peak down, each step to one of the four nearest states of the next level.

    States are numbered level by level from the peak, left to right. Outcomes run from 0 to 1 along the base.
    """
    height = whole_number("height", height, 2, isqrt(2 * MAX_STATES))
    size = height * (height + 1) // 2
    level, place = (index[:, None] for index in np.tril_indices(height - 1))
    width_below = level + 2
    nearest = np.maximum(np.minimum(place - 1, width_below - 4), 0) + np.arange(4)
    chances = _partition(_own_stream(seed), nearest < width_below)
    moves = Moves.of(
        size,
        (np.arange(size - height)[:, None], (level + 1) * width_below // 2 + nearest, chances, 0.0),
        (np.arange(size - height, size), size, 1.0, np.linspace(0, 1, height)),
        (size, 0, 1.0, 0.0),
    )
    return Task("pyramid", moves)


def random_acyclic(seed: Seed = 0) -> Task:
    """Sutton and Singh's random acyclic task: 14 states and two endings, worth 0 and 1, all of them reachable.

    Each state leads to three later ones, drawn with replacement.
    """
    random, size = _own_stream(seed), ACYCLIC_STATES
    successors = _successors_reaching_all(random)
    chances = _partition(random, np.ones(successors.shape, np.bool_))
    steps = np.arange(size)[:, None], np.minimum(successors, size), chances, successors == size + 1
    return Task("random acyclic task", Moves.of(size, steps, (size, 0, 1.0, 0.0)))


def random_cyclic(n: int = 50, seed: Seed = 0) -> Task:
    """`n` states with three random successors each, starting from state 0, which need not reach all the others.

    Every third state ends the episode with a chance drawn from (0, 0.3), the others with 0.01. Each state's ending is
    worth 0 or 1.
    """
    n, random = whole_number("n", n, 1, MAX_STATES), _own_stream(seed)
    states = np.arange(n)
    successors = random.integers(n, size=(n, 3))
    ending = np.where(states % 3 == 0, random.uniform(0, 0.3, n), 0.01)
    chances = _partition(random, np.ones((n, 3), np.bool_)) * (1 - ending[:, None])
    moves = Moves.of(
        n,
        (states[:, None], successors, chances, 0.0),
        (states, n, ending, random.integers(2, size=n)),
        (n, 0, 1.0, 0.0),
    )
    return Task("random cyclic task", moves)


def _own_stream(seed: Seed) -> np.random.Generator:
    """A task and a sample from it are often given the same seed, and must not be made of the same numbers."""
    return np.random.default_rng(generator(seed).integers(2**63))


def _partition(random: np.random.Generator, present: Flags) -> Floats:
    """A uniform partition of the unit interval among the entries that are present in each row."""
    shares = random.standard_exponential(present.shape) * present
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def _successors_reaching_all(random: np.random.Generator) -> Offsets:
    """Few draws qualify, so many are made at once. Without cycles, all states are reached if each has a predecessor."""
    every_later_state = (1 << ACYCLIC_STATES + 2) - 2
    earliest = np.arange(1, ACYCLIC_STATES + 1)[:, None]
    while True:
        draws = earliest + (random.random((256, ACYCLIC_STATES, 3)) * (ACYCLIC_STATES + 2 - earliest)).astype(np.int64)
        complete = np.bitwise_or.reduce(1 << draws.reshape(len(draws), -1), axis=1) == every_later_state
        if complete.any():
            return np.asarray(draws[complete.argmax()])
