"""Tabular methods with eligibility traces, in O(1) amortised time per step.

Every trace decays by the same factor and every value moves by the same error, so neither is applied state by state.
With P the running product of the decays and C the running sum of δ·P,

    step size × trace of s = u_s · P        value of s = b_s + u_s · C

and a step rewrites only its own state's (b, u). Before P gets so small that the two terms would cancel, C is folded
into the states that have a trace, and traces too faint to matter are dropped. A trace survives only a few folds, so
the folds cost a constant per visit.

The kernels take the number of traces that are already `active`. With `pause` they leave the last episode's active.
"""

import numpy as np

from foretell.kernels.compiling import Floats, Indices, Offsets, inlined, kernel, kernel_with
from foretell.kernels.rows import RowArrays

# The columns of a table with one row per state. Between calls P is 1 and C is 0.
VALUE, VISITS, TRACE, LISTED, WEIGHT, CLOCK = range(6)
ACCUMULATING, REPLACING, DUTCH, HL = range(4)
# The columns of a table with one row per open episode: where its traces lie in a pool, how many they are, and v_old.
FIRST, COUNT, OLD_VALUE = range(3)

FOLD_BELOW = 1e-4
FAINT = 1e-20

fused = kernel_with(fastmath={"contract"})


@inlined
def _set_trace(table: Floats, active: Indices, count: int, state: np.uint32, trace: float, errors: float) -> int:
    """Give `state` a new u and the b that keeps its value, and list it if it is not yet."""
    table[state, VALUE] -= (trace - table[state, TRACE]) * errors
    table[state, TRACE] = trace
    active[np.uint64(count)] = state
    count += int(table[state, LISTED] == 0.0)
    table[state, LISTED] = 1.0
    return count


@inlined
def _fold(table: Floats, active: Indices, count: int, product: float, errors: float) -> int:
    """Bring P to 1 and C to 0. A product of 0 clears the traces."""
    kept = 0
    for k in range(count):
        state = np.uint32(active[np.uint64(k)])
        table[state, VALUE] += table[state, TRACE] * errors
        trace = table[state, TRACE] * product
        alive = abs(trace) > FAINT
        table[state, TRACE] = trace if alive else 0.0
        table[state, LISTED] = alive
        active[np.uint64(kept)] = state
        kept += alive
    return kept


@fused
def td_lambda(
    rows: RowArrays,
    table: Floats,
    active: Indices,
    count: int,
    old_value: float,
    pause: bool,
    settings: tuple[float, float, float, float],
    kind: int,
) -> tuple[int, float, float]:
    """TD(λ) and true online TD(λ). Returns the count of active traces, v_old and the largest |δ|.

    On leaving s, with α = alpha / (1 + decay · earlier visits to s) and z the trace times the step size:

        accumulating   z_s ← α (z_s / α_before + 1)      δ = r + γv' − v
        replacing      z_s ← α                           δ = r + γv' − v
        dutch          z_s ← z_s + α (1 − z_s)           δ = r + γv' − v_old;  V_s −= α (v − v_old);  v_old ← v'
        V += δ z;  z ← γλ z
    """
    states, rewards, starts, stops, finished = rows
    discount, lambda_, alpha, decay = settings
    peak = 0.0
    for episode in range(len(starts)):
        product, errors = 1.0, 0.0
        stop = stops[episode]
        for row in range(starts[episode], stop):
            state = np.uint32(states[np.uint64(row)])
            step, carried = alpha, 1.0
            if decay:
                shrink = 1.0 / (1.0 + decay * table[state, VISITS])
                step, carried = alpha * shrink, 1.0 - decay * shrink
            table[state, VISITS] += 1.0
            value = table[state, VALUE] + table[state, TRACE] * errors
            ahead = 0.0
            if row + 1 < stop or not finished[episode]:
                ahead = (
                    table[np.uint32(states[np.uint64(row + 1)]), VALUE]
                    + table[np.uint32(states[np.uint64(row + 1)]), TRACE] * errors
                )
            if kind == REPLACING:
                carried = 0.0
            elif kind == DUTCH:
                carried = 1.0 - step
                table[state, VALUE] -= step * (value - old_value)
                value, old_value = old_value, ahead
            count = _set_trace(table, active, count, state, carried * table[state, TRACE] + step / product, errors)
            error = rewards[np.uint64(row)] - value + discount * ahead
            if abs(error) > peak:
                peak = abs(error)
            errors += error * product
            product *= discount * lambda_
            if product < FOLD_BELOW:
                count = _fold(table, active, count, product, errors)
                product, errors = 1.0, 0.0
        if not pause:
            product, old_value = 0.0, 0.0
        count = _fold(table, active, count, product, errors)
    return count, old_value, peak


@fused
def hl_lambda(
    rows: RowArrays,
    table: Floats,
    active: Indices,
    count: int,
    clock: float,
    pause: bool,
    settings: tuple[float, float, float, float],
) -> tuple[int, float, float]:
    """HL(λ), of Hutter and Legg. Returns the count of active traces, the steps taken so far and the largest |δ|.

        E_s += 1;  N_s += 1;  V += δ (E / N) / (1 − γ E_s' / N_s');  E ← γλ E;  N ← λ N

    The trace is E / N, which decays by γ. A state's N is its WEIGHT, as of the step in its CLOCK.
    """
    states, rewards, starts, stops, finished = rows
    discount, lambda_, _, _ = settings
    peak = 0.0
    for episode in range(len(starts)):
        product, errors = 1.0, 0.0
        stop = stops[episode]
        for row in range(starts[episode], stop):
            state = np.uint32(states[row])
            weight = table[state, WEIGHT]
            if lambda_ < 1.0:
                weight *= lambda_ ** (clock - table[state, CLOCK])
            table[state, WEIGHT] = weight + 1.0
            table[state, CLOCK] = clock
            table[state, VISITS] += 1.0
            clock += 1.0
            trace = (table[state, TRACE] * weight + 1.0 / product) / (weight + 1.0)
            count = _set_trace(table, active, count, state, trace, errors)
            error = rewards[row] - table[state, VALUE] - trace * errors
            share = 1.0
            if row + 1 < stop or not finished[episode]:
                ahead = states[row + 1]
                error += discount * (table[ahead, VALUE] + table[ahead, TRACE] * errors)
                # Where λ has worn away all older evidence about s', the share is 0 but for rounding.
                share = max(1.0 - discount * table[ahead, TRACE] * product, 1e-9)
            if abs(error) > peak:
                peak = abs(error)
            errors += error / share * product
            product *= discount
            if product < FOLD_BELOW:
                count = _fold(table, active, count, product, errors)
                product, errors = 1.0, 0.0
        count = _fold(table, active, count, product if pause else 0.0, errors)
    return count, clock, peak


@kernel
def take_turns(
    rows: RowArrays,
    turns: Offsets,
    first: int,
    table: Floats,
    active: Indices,
    parking: tuple[Floats, Floats, int],
    clock: float,
    settings: tuple[float, float, float, float],
    kind: int,
) -> tuple[int, int, float, float]:
    """Learn from stretches of interleaved episodes, from the `first` on, until the pool has no room.

    A turn is its episode's row of `places`, or the complement of that if the episode ends with it. Between its turns,
    an episode's (state, trace) pairs lie in `pool`, of which `used` rows are taken.
    Returns the next turn, the new `used`, the clock and the largest |δ|.
    """
    states, rewards, starts, stops, finished = rows
    places, pool, used = parking
    peak = 0.0
    for turn in range(first, len(turns)):
        pause, place = turns[turn] >= 0, max(turns[turn], ~turns[turn])
        at, count, old_value = int(places[place, FIRST]), int(places[place, COUNT]), places[place, OLD_VALUE]
        if used + count + stops[turn] - starts[turn] > len(pool):
            return turn, used, clock, peak
        for k in range(count):
            active[k] = pool[at + k, 0]
            table[active[k], TRACE], table[active[k], LISTED] = pool[at + k, 1], 1.0
        stretch = states, rewards, starts[turn : turn + 1], stops[turn : turn + 1], finished[turn : turn + 1]
        if kind == HL:
            count, clock, error = hl_lambda(stretch, table, active, count, clock, pause, settings)
        else:
            count, old_value, error = td_lambda(stretch, table, active, count, old_value, pause, settings, kind)
        peak = max(peak, error)
        places[place, FIRST], places[place, COUNT], places[place, OLD_VALUE] = used, count, old_value
        for k in range(count):
            pool[used, 0], pool[used, 1] = active[k], table[active[k], TRACE]
            table[active[k], TRACE] = table[active[k], LISTED] = 0.0
            used += 1
    return len(turns), used, clock, peak
