"""The methods of Sutton and Singh (1994), each as one backward pass over an episode.

Counts are raised as the pass reaches each step: raising them all first would be wrong on cycles. `edges` numbers the
steps between states in the order in which the pass meets them. docs/cycles.md derives the updates.
Indices are cast to unsigned, which spares Numba a test for a negative one.
"""

import numpy as np

from foretell.kernels.compiling import Flags, Floats, Indices, Offsets, inlined, kernel, kernel_with
from foretell.kernels.rows import RowArrays

# The columns of a table with one row per state, and of one with a row per edge i → j.
VALUE, VISITS, DIVISOR = range(3)
COUNT, STORED = range(2)

_fused = kernel_with(fastmath={"contract"})


@kernel
def backward_td(rows: RowArrays, table: Floats, discount: float, alpha: float, decay: float) -> float:
    """V_i += α (r + γV'_j − V_i), with V'_j already updated: TD(1/n) if α = 1/n. Returns the largest |V|."""
    states, rewards, starts, stops, finished = rows
    peak = 0.0
    for episode in range(len(starts)):
        ahead = 0.0 if finished[episode] else table[states[stops[episode]], VALUE]
        for row in range(stops[episode] - 1, starts[episode] - 1, -1):
            i = np.uint32(states[np.uint64(row)])
            step = alpha / (1.0 + decay * table[i, VISITS])
            ahead = (1.0 - step) * table[i, VALUE] + step * rewards[np.uint64(row)] + step * discount * ahead
            table[i, VALUE] = ahead
            table[i, VISITS] += 1.0
            if abs(ahead) > peak:
                peak = abs(ahead)
    return peak


@_fused
def td_nn(rows: RowArrays, edges: Indices, table: Floats, edge_table: Floats, discount: float) -> None:
    """TD(n/n): Δ_i = (r + γV_j − V_i) / n_i + γ (n_ij / n_i) Δ_j, with V_j from before its update."""
    states, rewards, starts, stops, finished = rows
    position = 0
    for episode in range(len(starts)):
        stop = stops[episode]
        ahead = 0.0 if finished[episode] else table[states[stop], VALUE]
        change = 0.0
        for row in range(stop - 1, starts[episode] - 1, -1):
            i = np.uint32(states[np.uint64(row)])
            count = 0.0
            if row + 1 < stop or not finished[episode]:
                edge = np.uint32(edges[np.uint64(position)])
                edge_table[edge, COUNT] = count = edge_table[edge, COUNT] + 1.0
                position += 1
            table[i, VISITS] += 1.0
            step = 1.0 / table[i, VISITS]
            error = rewards[np.uint64(row)] + discount * ahead - table[i, VALUE]
            change = error * step + discount * count * step * change
            ahead = table[i, VALUE]
            table[i, VALUE] += change


@inlined
def _refresh(table: Floats, edge_table: Floats, keys: Offsets, edge: np.uint64, discount: float) -> None:
    """V_i += γ n_ij (V_j − v_ij) / d_i;  v_ij = V_j."""
    i, j = np.uint32(keys[edge] >> 32), np.uint32(keys[edge] & 0xFFFFFFFF)
    ahead = table[j, VALUE]
    table[i, VALUE] += discount * edge_table[edge, COUNT] / table[i, DIVISOR] * (ahead - edge_table[edge, STORED])
    edge_table[edge, STORED] = ahead


@_fused
def corrected_td(
    rows: RowArrays,
    edges: Indices,
    table: Floats,
    edge_table: Floats,
    discount: float,
    keys: Offsets,
    ring: tuple[int, int, int],
) -> int:
    """Corrected TD: keep V_i = (Σ r + γ Σ n_ij v_ij) / d_i, over the successors j ≠ i, with d_i = n_i − γ n_ii.

        V_i += (r + γV'_j − V_i + γ (n_ij − 1)(V'_j − v_ij)) / d_i;  v_ij = V'_j

    `ring` holds how many edges to refresh per step, how many are known, and whose turn it is. The refreshes follow
    each episode's pass, and go round the known edges. Returns whose turn it is next.
    """
    states, rewards, starts, stops, finished = rows
    refresh, known, turn = ring
    position = 0
    for episode in range(len(starts)):
        start, stop = starts[episode], stops[episode]
        ahead = 0.0 if finished[episode] else table[states[stop], VALUE]
        for row in range(stop - 1, start - 1, -1):
            i = np.uint32(states[np.uint64(row)])
            target, divisor = rewards[np.uint64(row)], table[i, DIVISOR] + 1.0
            if row + 1 < stop or not finished[episode]:
                edge = np.uint32(edges[np.uint64(position)])
                position += 1
                known = max(known, int(edge) + 1)
                if np.uint32(states[np.uint64(row + 1)]) == i:
                    target += discount * table[i, VALUE]
                    divisor -= discount
                else:
                    count = edge_table[edge, COUNT]
                    target += discount * (ahead + count * (ahead - edge_table[edge, STORED]))
                    edge_table[edge, COUNT] = count + 1.0
                    edge_table[edge, STORED] = ahead
            ahead = table[i, VALUE] + (target - table[i, VALUE]) * (1.0 / divisor)
            table[i, VALUE], table[i, DIVISOR] = ahead, divisor
            table[i, VISITS] += 1.0
        for _ in range(refresh * (stop - start) if known else 0):
            if turn >= known:
                turn = 0
            _refresh(table, edge_table, keys, np.uint64(turn), discount)
            turn += 1
    return turn


@kernel
def cut_back(rows: RowArrays, table: Floats, valued: Flags, first_row: Offsets, lost: Floats, discount: float) -> int:
    """Move `stops` back until each unfinished episode stands at a state that will have a value when its turn comes.

    Below discount 1, a state to which the episode has returned has a value too: that of going round for ever.
    Returns how many episodes were cut.
    """
    states, rewards, starts, stops, finished = rows
    cut = 0
    for episode in range(len(starts)):
        start, stop = starts[episode], stops[episode]
        if not finished[episode] and not valued[states[stop]]:
            for row in range(stop, start - 1, -1):
                first_row[np.uint32(states[np.uint64(row)])] = row
            while stop > start and not valued[states[stop]] and (discount == 1.0 or first_row[states[stop]] == stop):
                stop -= 1
                lost[states[stop]] += 1.0
            cut += stop < stops[episode]
            stops[episode] = stop
            if stop > start and not valued[states[stop]]:
                earned, factor = 0.0, 1.0
                for row in range(first_row[states[stop]], stop):
                    earned += factor * rewards[np.uint64(row)]
                    factor *= discount
                table[states[stop], VALUE] = earned / (1.0 - factor)
        for row in range(start, stop):
            valued[np.uint32(states[np.uint64(row)])] = True
    return cut


@kernel
def first_repeat(states: Indices, starts: Offsets, stops: Offsets, seen: Flags) -> int:
    """The first row that visits a state for the second time in its episode, or -1. `seen` is left all false."""
    for episode in range(len(starts)):
        found = -1
        for row in range(starts[episode], stops[episode]):
            if seen[np.uint32(states[np.uint64(row)])]:
                found = row
                break
            seen[np.uint32(states[np.uint64(row)])] = True
        for row in range(starts[episode], stops[episode]):
            seen[np.uint32(states[np.uint64(row)])] = False
        if found >= 0:
            return found
    return -1
