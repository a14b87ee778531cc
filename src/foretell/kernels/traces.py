"""Tabular methods with eligibility traces, in O(1) amortised time per step.

Every trace decays by the same factor and every value moves by the same error, so neither is applied state by state.
With P the running product of the decays and C the running sum of δ·P,

    step size × trace of s = u_s · P        value of s = b_s + u_s · C

and a step rewrites only its own state's (b, u). Before P gets so small that the two terms would cancel, C is folded
into the states that have a trace, and traces too faint to matter are dropped. A trace survives only a few folds, so
the folds cost a constant per visit.
"""

import math

import numpy as np

from foretell.kernels.compiling import Floats, Indices, inlined, kernel_with
from foretell.kernels.rows import RowArrays

# The columns of a table with one row per state. Between episodes, and between their turns, P is 1 and C is 0.
VALUE, VISITS, TRACE, LISTED, WEIGHT, CLOCK = range(6)
ACCUMULATING, REPLACING, DUTCH, HL = range(4)
# The columns of a table with one row per open episode: where its traces lie in a pool, how many they are, and v_old.
FIRST, COUNT, OLD_VALUE = range(3)
# The columns of the pool: a state, its trace, and how worn the state was when that was parked.
STATE, PARKED, WORN = range(3)
# The scalars of a stream of steps: the `Running` of the episode whose TURN it is, the rows of the pool that are USED,
# the STEPS that the rule has yet to count, the largest |δ| and |r|, and from SETTINGS on the `Settings`.
ACTIVE, PRODUCT, ERRORS, V_OLD, TURN, USED, STEPS, PEAK, LARGEST, SETTINGS = range(10)
# What became of such a step. One that is TAKEN with a RECORD |δ| or |r| may be the start of a divergence.
TAKEN, RECORD, NO_ROOM = range(3)
END = -1
"""The next state of a step that terminates. As the state, it says that the episode is over."""

FOLD_BELOW = 1e-4
FAINT = 1e-20

_lean = kernel_with(fastmath={"contract"}, _nrt=False)
_brief = kernel_with(fastmath={"contract"}, _nrt=False, nogil=False)
"""For a kernel that is done sooner than the interpreter's lock could be released and taken again."""

Settings = tuple[float, float, float, float, int]
"""γ, λ, alpha, decay, and the kind of trace."""
Step = tuple[np.uint32, float, int]
"""s, r and s'."""
Running = tuple[int, float, float, float]
"""Within an episode: the count of `active` traces, P, C and v_old."""
Stepped = tuple[Running, float, float]
"""What a step leaves; its δ; and the factor by which its visit shrinks other episodes' traces of s."""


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


@inlined
def _value(table: Floats, state: int, errors: float) -> float:
    return 0.0 if state == END else float(table[np.uint32(state), VALUE] + table[np.uint32(state), TRACE] * errors)


@inlined
def _td_step(table: Floats, active: Indices, running: Running, step: Step, settings: Settings) -> Stepped:
    """TD(λ) and true online TD(λ).

    On leaving s, with α = alpha / (1 + decay · earlier visits to s) and z the trace times the step size:

        accumulating   z_s ← α (z_s / α_before + 1)      δ = r + γv' − v
        replacing      z_s ← α                           δ = r + γv' − v
        dutch          z_s ← z_s + α (1 − z_s)           δ = r + γv' − v_old;  V_s −= α (v − v_old);  v_old ← v'
        V += δ z;  z ← γλ z
    """
    count, product, errors, old_value = running
    state, reward, next_state = step
    discount, lambda_, alpha, decay, kind = settings
    carried = 1.0
    if decay:
        shrink = 1.0 / (1.0 + decay * table[state, VISITS])
        alpha, carried = alpha * shrink, 1.0 - decay * shrink
    table[state, VISITS] += 1.0
    value, ahead = table[state, VALUE] + table[state, TRACE] * errors, _value(table, next_state, errors)
    if kind == DUTCH:
        carried = 1.0 - alpha
        table[state, VALUE] -= alpha * (value - old_value)
        value, old_value = old_value, ahead
    trace = (0.0 if kind == REPLACING else carried) * table[state, TRACE] + alpha / product
    count = _set_trace(table, active, count, state, trace, errors)
    error = reward - value + discount * ahead
    return (count, product * (discount * lambda_), errors + error * product, old_value), error, carried


@inlined
def _hl_step(table: Floats, active: Indices, running: Running, step: Step, settings: Settings, clock: float) -> Stepped:
    """HL(λ), of Hutter and Legg.

        E_s += 1;  N_s += 1;  V += δ (E / N) / (1 − γ E_s' / N_s');  E ← γλ E;  N ← λ N

    The trace is E / N, which decays by γ. A state's N is its WEIGHT, as of the step in its CLOCK.
    """
    count, product, errors, _ = running
    state, reward, next_state = step
    discount, lambda_ = settings[:2]
    weight = table[state, WEIGHT]
    if lambda_ < 1.0:
        weight *= lambda_ ** (clock - table[state, CLOCK])
    table[state, WEIGHT], table[state, CLOCK] = weight + 1.0, clock
    table[state, VISITS] += 1.0
    trace = (table[state, TRACE] * weight + 1.0 / product) / (weight + 1.0)
    count = _set_trace(table, active, count, state, trace, errors)
    error = reward - table[state, VALUE] - trace * errors + discount * _value(table, next_state, errors)
    # Where λ has worn away all older evidence about s', the share is 0 but for rounding.
    share = 1.0 if next_state == END else max(1.0 - discount * table[next_state, TRACE] * product, 1e-9)
    return (count, product * discount, errors + error / share * product, 0.0), error, weight / (weight + 1.0)


@inlined
def _step(table: Floats, active: Indices, running: Running, step: Step, settings: Settings, clock: float) -> Stepped:
    """One step of either method, and a fold if that is due."""
    if settings[4] == HL:
        (count, product, errors, old_value), error, carried = _hl_step(table, active, running, step, settings, clock)
    else:
        (count, product, errors, old_value), error, carried = _td_step(table, active, running, step, settings)
    if product < FOLD_BELOW:
        count, product, errors = _fold(table, active, count, product, errors), 1.0, 0.0
    return (count, product, errors, old_value), error, carried


@_lean
def take_episodes(rows: RowArrays, table: Floats, active: Indices, settings: Settings, clock: float) -> float:
    """Learn from whole episodes, after `clock` earlier steps. Returns the largest |δ|."""
    # Two calls make two copies of the loop, each free of the other method's work. That saves a quarter of the time.
    if settings[4] == HL:
        return _episodes(rows, table, active, (*settings[:4], HL), clock)
    return _episodes(rows, table, active, settings, clock)


@kernel_with(fastmath={"contract"}, _nrt=False, forceinline=True)
def _episodes(rows: RowArrays, table: Floats, active: Indices, settings: Settings, clock: float) -> float:
    states, rewards, starts, stops, finished = rows
    peak = 0.0
    for episode in range(len(starts)):
        running, stop = (0, 1.0, 0.0, 0.0), stops[episode]
        for row in range(starts[episode], stop):
            next_state = states[np.uint64(row + 1)] if row + 1 < stop or not finished[episode] else END
            step = np.uint32(states[np.uint64(row)]), rewards[np.uint64(row)], next_state
            running, error, _ = _step(table, active, running, step, settings, clock)
            clock += 1.0
            if abs(error) > peak:
                peak = abs(error)
        _fold(table, active, running[0], 0.0, running[2])
    return peak


@inlined
def _park(
    table: Floats, active: Indices, running: Running, place: Floats, pool: Floats, worn: Floats, used: int
) -> int:
    """Move an episode's traces out of the table, to the end of the pool. Returns where that now is."""
    count, product, errors, old_value = running
    count = _fold(table, active, count, product, errors)
    place[FIRST], place[COUNT], place[OLD_VALUE] = used, count, old_value
    for k in range(count):
        state = np.uint32(active[k])
        pool[used + k, STATE], pool[used + k, PARKED], pool[used + k, WORN] = state, table[state, TRACE], worn[state]
        table[state, TRACE] = table[state, LISTED] = 0.0
    return used + count


@inlined
def _unpark(table: Floats, active: Indices, place: Floats, pool: Floats, worn: Floats) -> Running:
    first, count = int(place[FIRST]), int(place[COUNT])
    for k in range(count):
        active[k] = state = np.uint32(pool[first + k, STATE])
        since = worn[state] - pool[first + k, WORN]
        table[state, TRACE], table[state, LISTED] = pool[first + k, PARKED] * (math.exp(since) if since else 1.0), 1.0
    return count, 1.0, 0.0, place[OLD_VALUE]


@_brief
def take_turn(
    table: Floats, active: Indices, places: Floats, pool: Floats, worn: Floats, scalars: Floats, clock: float,
    turn: int, state: int, reward: float, next_state: int,
) -> int:  # fmt: skip
    """One step of the episode in row `turn` of `places`. The others' traces lie in `pool`.

    A visit shrinks every episode's trace of its state, or together they would move its value many times too far.
    `worn` sums the logarithms of those factors by state, so that a parked trace can catch up on its next turn.
    """
    running = int(scalars[ACTIVE]), scalars[PRODUCT], scalars[ERRORS], scalars[V_OLD]
    if max(state, next_state) >= min(len(table), len(active) - 1) or scalars[USED] + running[0] > len(pool):
        return NO_ROOM
    if turn != scalars[TURN]:
        scalars[USED] = _park(table, active, running, places[int(scalars[TURN])], pool, worn, int(scalars[USED]))
        scalars[TURN], running = turn, _unpark(table, active, places[turn], pool, worn)
    outcome = TAKEN
    if state != END:
        discount, lambda_, alpha, decay, kind = scalars[SETTINGS:]
        settings, step = (discount, lambda_, alpha, decay, int(kind)), (np.uint32(state), reward, next_state)
        running, error, carried = _step(table, active, running, step, settings, clock + scalars[STEPS])
        worn[state] += math.log(max(carried, FAINT))
        scalars[STEPS] += 1.0
        if abs(error) > scalars[PEAK] or abs(reward) > scalars[LARGEST]:
            scalars[PEAK], scalars[LARGEST] = max(scalars[PEAK], abs(error)), max(scalars[LARGEST], abs(reward))
            outcome = RECORD
    else:
        running = _fold(table, active, running[0], 0.0, running[2]), 1.0, 0.0, 0.0
    scalars[ACTIVE], scalars[PRODUCT], scalars[ERRORS], scalars[V_OLD] = running
    return outcome


@_brief
def value_now(table: Floats, scalars: Floats, state: int) -> float | None:
    """A state's value in the middle of a turn, if it has been visited."""
    if state < len(table) and table[state, VISITS]:
        return _value(table, state, scalars[ERRORS])
    return None
