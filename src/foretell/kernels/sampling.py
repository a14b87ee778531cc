"""Walks through a Markov chain, driven by uniform numbers that the caller draws."""

from foretell.kernels.compiling import Floats, Indices, Offsets, kernel


@kernel
def accumulate_rows(offsets: Offsets, chances: Floats) -> None:
    """Turn each row's chances into their running total, in place."""
    for row in range(len(offsets) - 1):
        for move in range(offsets[row] + 1, offsets[row + 1]):
            chances[move] += chances[move - 1]


@kernel
def walk(
    offsets: Offsets,
    totals: Floats,
    targets: Indices,
    payoffs: Floats,
    uniforms: Floats,
    state: int,
    states: Indices,
    rewards: Floats,
    ends: Offsets,
) -> tuple[int, int, int]:
    """Walk on from `state`, one move per uniform number, until those run out or `ends` is full.

    The table's last row stands for the time between episodes: endings lead to it, and its moves are the starts.
    Returns the rows written, the episodes ended and the state reached.
    """
    between = len(offsets) - 2
    rows = ended = 0
    for uniform in uniforms:
        move = offsets[state]
        span = offsets[state + 1] - move
        while span > 1:  # a bisection with no branch on the random number, which could not be predicted
            half = span >> 1
            move += half * (totals[move + half - 1] <= uniform)
            span -= half
        if state != between:
            states[rows] = state
            rewards[rows] = payoffs[move]
            rows += 1
        state = targets[move]
        if state == between:
            ends[ended] = rows
            ended += 1
            if ended == len(ends):
                break
    return rows, ended, state
