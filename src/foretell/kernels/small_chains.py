"""Certainty equivalence for many small chains side by side, from finished episodes.

Chain c has the states c · width to (c + 1) · width. A state's row of `equations` holds its coefficients in
n_i V_i − γ Σ n_ij V_j = Σ r, and then the right-hand side.
"""

import numpy as np

from foretell.kernels.compiling import Floats, Indices, Offsets, kernel


@kernel
def add_steps(
    states: Indices, rewards: Floats, starts: Offsets, stops: Offsets, equations: Floats, discount: float
) -> None:
    width = equations.shape[1] - 1
    for episode in range(len(starts)):
        first = states[starts[episode]] // width * width
        for row in range(starts[episode], stops[episode]):
            state = states[row]
            equations[state, state - first] += 1.0
            equations[state, width] += rewards[row]
            if row + 1 < stops[episode]:
                equations[state, states[row + 1] - first] -= discount


@kernel
def solve_each(equations: Floats, values: Floats) -> None:
    """Gaussian elimination, skipping zeros. A state with no visit gets NaN.

    Every visited state reaches an ending and the diagonal dominates, so no pivoting is needed.
    """
    width = equations.shape[1] - 1
    upper = np.empty((width, width + 1))
    for first in range(0, len(values), width):
        for i in range(width):
            for j in range(width + 1):
                upper[i, j] = equations[first + i, j]
            for k in range(i):
                if upper[i, k] != 0.0:
                    factor = upper[i, k] / upper[k, k]
                    for j in range(k + 1, width + 1):
                        upper[i, j] -= factor * upper[k, j]
        for i in range(width - 1, -1, -1):
            total = upper[i, width]
            for j in range(i + 1, width):
                if upper[i, j] != 0.0:
                    total -= upper[i, j] * values[first + j]
            values[first + i] = total / upper[i, i] if upper[i, i] else np.nan
