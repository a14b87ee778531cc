"""The methods whose weights follow one trace of the features.

With v = w·x, δ = r + γ'v' − v, and γ the discount of the step before (0 at the start of an episode):

    z ← decay·z + gain·x        w ← w + along·z + direct·x

                 decay    gain                 along              direct
    TD(λ)        ργλ      ρ                    αδ                 0
    emphatic     ργλ      ρ(λ + (1 − λ)F)      αδ                 0                F ← ρ_prev·γF + 1
    true online  γλ       1 − αγλ·z·x          α(δ + v − v_old)   −α(v − v_old)    v_old ← v'
    logistic     ργλ      ρv(1 − v)            αδ                 0                v = σ(w·x)

On sparse rows, z = P·u and w = b + C·u, where P is the running product of the decays and C the running sum of along·P.
A step then touches only its own entries of b and u. Those are the rows of `vectors`; on dense rows, P = 1 and C = 0.
"""

import math

from foretell.kernels.compiling import Flags, Floats, Indices, Offsets
from foretell.kernels.linear_steps import (
    ALPHA,
    CARRIED,
    CUT_OFF,
    FADED,
    GOES_ON,
    LAMBDA,
    OWN,
    RUNAWAY,
    SCALE,
    TERMINATED,
    Dense,
    Endings,
    vectorised,
)

TD, EMPHATIC, TRUE_ONLINE, LOGISTIC = range(4)
RULE, FOLLOW_ON, V_OLD, PRODUCT, PEAK, SUM, AWAKE = range(OWN, OWN + 7)


@vectorised
def _coefficients(
    scalars: Floats, v: float, next_v: float, overlap: float, reward: float, discount: float, rho: float, ending: int
) -> tuple[bool, float, float, float, float]:
    """Whether the step is sound; and if so decay, gain, along and direct. `overlap` is z·x."""
    rule, alpha, lambda_, carried = scalars[RULE], scalars[ALPHA], scalars[LAMBDA], scalars[CARRIED]
    scale = scalars[SCALE] + abs(reward)
    limit = RUNAWAY * scale
    if rule == LOGISTIC:  # a chance cannot run away, and cannot be taught a reward outside [0, 1]
        limit = 1e300 if 0 <= reward <= 1 else -1.0
    if not abs(v) + abs(next_v) <= limit < math.inf:
        return False, 0.0, 0.0, 0.0, 0.0
    decay, gain, drift = rho * carried * lambda_, rho, 0.0
    if rule == EMPHATIC:
        follow_on = carried * scalars[FOLLOW_ON] + 1
        gain *= lambda_ + (1 - lambda_) * follow_on
        scalars[FOLLOW_ON] = rho * follow_on
    elif rule == TRUE_ONLINE:
        gain, drift = 1 - alpha * decay * overlap, v - scalars[V_OLD] if carried else 0.0
        scalars[V_OLD] = next_v
    elif rule == LOGISTIC:
        v, next_v = 1 / (1 + math.exp(-v)), 1 / (1 + math.exp(-next_v))
        gain *= v * (1 - v)
    scalars[SCALE], scalars[CARRIED] = scale, discount if ending == GOES_ON else 0.0
    return True, decay, gain, alpha * (reward + discount * next_v - v + drift), -alpha * drift


@vectorised
def _look(w: Floats, z: Floats, x: Dense, next_x: Dense) -> tuple[float, float, float]:
    """v, v' and z·x."""
    v = next_v = overlap = 0.0
    for i in range(len(w)):
        v += w[i] * x[i]
        next_v += w[i] * next_x[i]
        overlap += z[i] * x[i]
    return v, next_v, overlap


@vectorised
def _update(w: Floats, z: Floats, x: Dense, decay: float, gain: float, along: float, direct: float) -> None:
    for i in range(len(w)):
        trace = decay * z[i] + gain * x[i]
        w[i] += along * trace + direct * x[i]
        z[i] = trace if abs(trace) > FADED else 0.0


@vectorised
def _update_and_look(
    w: Floats, z: Floats, x: Dense, decay: float, gain: float, along: float, y: Dense, next_y: Dense
) -> tuple[float, float]:
    """The update, and the next step's v and v', in one pass: the sums are done while the next row is fetched."""
    v = next_v = 0.0
    for i in range(len(w)):
        z[i] = trace = decay * z[i] + gain * x[i]
        w[i] = weight = w[i] + along * trace
        v += weight * y[i]
        next_v += weight * next_y[i]
    return v, next_v


@vectorised
def step(
    vectors: Floats,
    scalars: Floats,
    x: Dense,
    next_x: Dense,
    reward: float,
    discount: float,
    rho: float,
    ending: int,
) -> bool:
    """One transition between dense rows."""
    v, next_v, overlap = _look(vectors[0], vectors[1], x, next_x)
    sound, decay, gain, along, direct = _coefficients(scalars, v, next_v, overlap, reward, discount, rho, ending)
    if sound:
        _update(vectors[0], vectors[1], x, decay, gain, along, direct)
    return sound


@vectorised
def learn(
    vectors: Floats, scalars: Floats, rows: Dense, rewards: Floats, discounts: Floats, rho: Floats, endings: Endings
) -> int:
    """The same steps along dense rows."""
    w, z, looked = vectors[0], vectors[1], False
    v = next_v = overlap = 0.0
    for t in range(len(endings)):
        if endings[t] == CUT_OFF:
            continue
        if not looked:
            v, next_v, overlap = _look(w, z, rows[t], rows[t + (endings[t] != TERMINATED)])
        sound, decay, gain, along, direct = _coefficients(
            scalars, v, next_v, overlap, rewards[t], discounts[t], rho[t], endings[t]
        )
        if not sound:
            return t
        # The single pass leaves out `direct` and the clearing of faded traces, which is needed only now and then.
        looked = scalars[RULE] != TRUE_ONLINE and t % 256 != 255 and t + 2 < len(endings) and endings[t + 1] != CUT_OFF
        if looked:
            following = rows[t + 1 + (endings[t + 1] != TERMINATED)]
            v, next_v = _update_and_look(w, z, rows[t], decay, gain, along, rows[t + 1], following)
        else:
            _update(w, z, rows[t], decay, gain, along, direct)
    return -1


@vectorised
def settle(vectors: Floats, scalars: Floats, awake: Indices, listed: Flags) -> None:
    """Return to P = 1 and C = 0, and drop the features whose traces have faded from the list of those that have one."""
    product, total, kept = scalars[PRODUCT], scalars[SUM], 0
    for k in range(int(scalars[AWAKE])):
        i = awake[k]
        vectors[0, i] += total * vectors[1, i]
        trace = product * vectors[1, i]
        alive = abs(trace) > FADED
        vectors[1, i], listed[i], awake[kept] = trace * alive, alive, i
        kept += alive
    scalars[PRODUCT], scalars[PEAK], scalars[SUM], scalars[AWAKE] = 1.0, 1.0, 0.0, kept


@vectorised
def _dots(vectors: Floats, columns: Indices, values: Floats, start: int, stop: int) -> tuple[float, float]:
    """b·x and u·x."""
    base = trace = 0.0
    for k in range(start, stop):
        base += vectors[0, columns[k]] * values[k]
        trace += vectors[1, columns[k]] * values[k]
    return base, trace


@vectorised
def learn_sparse(
    vectors: Floats, scalars: Floats, awake: Indices, listed: Flags, starts: Offsets, columns: Indices, values: Floats,
    rewards: Floats, discounts: Floats, rho: Floats, endings: Endings,
) -> int:  # fmt: skip
    """`learn` on the rows of a CSR matrix. `awake` has one entry to spare."""
    for t in range(len(endings)):
        if endings[t] == CUT_OFF:
            continue
        base, trace = _dots(vectors, columns, values, starts[t], starts[t + 1])
        v, next_v, overlap = base + scalars[SUM] * trace, 0.0, scalars[PRODUCT] * trace
        if endings[t] != TERMINATED:
            base, trace = _dots(vectors, columns, values, starts[t + 1], starts[t + 2])
            next_v = base + scalars[SUM] * trace
        sound, decay, gain, along, direct = _coefficients(
            scalars, v, next_v, overlap, rewards[t], discounts[t], rho[t], endings[t]
        )
        if not sound:
            return t
        scalars[PRODUCT] *= decay
        scalars[PEAK] = max(scalars[PEAK], scalars[PRODUCT])
        # b and C·u cancel by as many digits as P has fallen.
        if not 1e-4 * scalars[PEAK] < scalars[PRODUCT] < 1e100:
            settle(vectors, scalars, awake, listed)
        gain /= scalars[PRODUCT]
        direct -= gain * scalars[SUM]
        count = int(scalars[AWAKE])
        for k in range(starts[t], starts[t + 1]):
            i = columns[k]
            vectors[0, i] += direct * values[k]
            vectors[1, i] += gain * values[k]
            awake[count] = i
            count += not listed[i]
            listed[i] = True
        scalars[AWAKE] = count
        scalars[SUM] += along * scalars[PRODUCT]
    return -1
