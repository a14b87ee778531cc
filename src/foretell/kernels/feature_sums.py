"""The sums that LSTD(λ) needs, over a sparse design with the same number of entries in each row."""

import numpy as np
from numpy.typing import NDArray

from foretell.kernels.compiling import Flags, Floats, Offsets, kernel, kernel_with

Columns = NDArray[np.uint16]
"""Unsigned, so that indexing needs no test for a negative index."""

_FADED = 1e-12


@kernel_with(fastmath={"contract"})
def add_gram(columns: Columns, values: Floats, weights: Floats, gram: Floats) -> None:
    """gram += Σ weight·x xᵀ."""
    for t in range(len(weights)):
        for j in range(columns.shape[1]):
            scale = weights[t] * values[t, j]
            if scale != 0:
                for k in range(columns.shape[1]):
                    gram[columns[t, j], columns[t, k]] += scale * values[t, k]


@kernel_with(fastmath={"contract"})
def add_bootstraps(
    columns: Columns, values: Floats, offsets: Offsets, finished: Flags, weights: Floats,
    discount: float, lambda_: float, trace: Floats, live: Columns, bootstraps: Floats,
) -> None:  # fmt: skip
    """bootstraps += Σ weight·c·x' zᵀ, with z ← γλz + x, and c = γ(1 − λ), or γ where an unfinished episode stops.

    `trace` is all 0 before and after; `live` is room for the list of its other entries. No value may be negative.
    """
    for episode in range(len(finished)):
        if lambda_ == 1 and finished[episode]:
            continue
        count, last = 0, offsets[episode + 1] - 1
        for t in range(offsets[episode], last):
            count = _decay(trace, live, count, discount * lambda_)
            for j in range(columns.shape[1]):
                if values[t, j] > 0:
                    if trace[columns[t, j]] == 0:
                        live[count] = columns[t, j]
                        count += 1
                    trace[columns[t, j]] += values[t, j]
            stops = t + 1 == last and not finished[episode]
            share = weights[episode] * discount * (1.0 if stops else 1 - lambda_)
            for j in range(columns.shape[1]):
                scale, row = share * values[t + 1, j], columns[t + 1, j]
                if scale == 0:
                    continue
                if 6 * count > len(trace):  # vector instructions beat the list
                    for i in range(len(trace)):
                        bootstraps[row, i] += scale * trace[i]
                else:
                    for k in range(count):
                        bootstraps[row, live[k]] += scale * trace[live[k]]
        _decay(trace, live, count, 0.0)


@kernel
def _decay(trace: Floats, live: Columns, count: int, decay: float) -> int:
    """Scale the trace, and return how many of its entries are still alive."""
    kept = 0
    for k in range(count):
        i = live[k]
        trace[i] *= decay
        if trace[i] > _FADED:
            live[kept] = i
            kept += 1
        else:
            trace[i] = 0.0
    return kept
