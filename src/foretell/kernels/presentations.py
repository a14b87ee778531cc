"""Repeated presentation carried out literally, in the precision of its arrays, with a rule for when to stop."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from foretell.kernels.compiling import Indices, Offsets, kernel

Reals = NDArray[np.floating[Any]]


@kernel
def present_repeatedly(
    states: Indices, rewards: Reals, offsets: Offsets, weights: Reals, settings: Reals, most_rounds: int
) -> None:
    """Present each row of `weights` its own equal share of the episodes until no weight moves by the tolerance.

    `settings` holds α, λ and the tolerance. A round adds α(Gᵗ − w) for each visit, where Gᵗ is the λ-return under the
    weights of the last round: the sum of Sutton's increments.
    """
    alpha, lambda_, tolerance = settings[0], settings[1], settings[2]
    sets, size = weights.shape
    walks = (len(offsets) - 1) // sets
    change = np.empty(size, weights.dtype)
    zero = alpha - alpha  # a literal would widen 32-bit arithmetic to 64
    for run in range(sets):
        for _ in range(most_rounds):
            for state in range(size):
                change[state] = zero
            for walk in range(run * walks, (run + 1) * walks):
                error = following = zero
                for row in range(offsets[walk + 1] - 1, offsets[walk] - 1, -1):
                    weight = weights[run, states[row]]
                    error = rewards[row] + following - weight + lambda_ * error
                    change[states[row]] += alpha * error
                    following = weight
            largest = zero
            for state in range(size):
                weights[run, state] += change[state]
                largest = max(largest, abs(change[state]))
            if largest < tolerance:
                break
