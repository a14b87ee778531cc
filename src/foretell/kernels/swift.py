"""SwiftTD (Javed, Sharifnassab and Sutton 2024): true online TD(λ) with a learnt and bounded step size a per feature.

Products are elementwise unless dotted. On leaving x:

    τ = Σ a·x²;  B = z·x;  d = a·x·η / max(η, τ)
    z ← z + (1 − B)d;  p ← p + h⁻x;  y ← y + d(1 − B − yx);  h⁺ = h − h⁻x(z − d) − h·d·x
    if τ > η:  a ← a·ε^(x²), and h, h⁺, y ← 0 where x ≠ 0

On reaching x', with u and v_old from the step before:

    Δ = r + γ'w·x' − v_old;  v_old ← w·x';  g = Δz − u·d;  w ← w + g
    a ← clip(a·exp(θ(Δ − u)p / a), η_min, η)
    h⁻ ← h;  h ← h⁺ + Δy − u·d;  z, p, y ← γ'λ(z, p, y);  u ← g·x'
"""

import math

from foretell.kernels.compiling import Floats
from foretell.kernels.linear_steps import (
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

THETA, ETA, EPSILON, ETA_MIN, V_OLD, SHIFT = range(OWN, OWN + 6)
W, Z, P, Y, H, H_OLD, A = range(7)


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
    w, z, a = vectors[W], vectors[Z], vectors[A]
    v = next_v = tau = overlap = 0.0
    for i in range(len(w)):
        v += w[i] * x[i]
        next_v += w[i] * next_x[i]
        tau += a[i] * x[i] * x[i]
        overlap += z[i] * x[i]
    scale = scalars[SCALE] + abs(reward)
    if not abs(v) + abs(next_v) <= RUNAWAY * scale < math.inf:
        return False
    if scalars[CARRIED] == 0:
        scalars[V_OLD], scalars[SHIFT], overlap = v, 0.0, 0.0
        for i in range(len(w)):
            z[i] = vectors[P, i] = vectors[Y, i] = 0.0
            vectors[H_OLD, i] = vectors[H, i]
    error, carried = reward + discount * next_v - scalars[V_OLD], discount if ending == GOES_ON else 0.0
    scalars[SHIFT] = _update(vectors, scalars, x, next_x, error, tau, overlap, carried * scalars[LAMBDA])
    # The traces have already decayed, so CARRIED need only say whether the episode goes on.
    scalars[V_OLD], scalars[SCALE], scalars[CARRIED] = next_v, scale, ending == GOES_ON
    return True


@vectorised
def _update(
    vectors: Floats,
    scalars: Floats,
    x: Dense,
    next_x: Dense,
    error: float,
    tau: float,
    overlap: float,
    decay: float,
) -> float:
    """Both halves of the step, feature by feature. Returns the new u."""
    eta, shift, next_shift = scalars[ETA], scalars[SHIFT], 0.0
    damping, meta = eta / max(eta, tau), scalars[THETA] * (error - shift)
    for i in range(len(x)):
        a, h, h_old = vectors[A, i], vectors[H, i], vectors[H_OLD, i]
        d = damping * a * x[i]
        z = vectors[Z, i] + (1 - overlap) * d
        p = vectors[P, i] + h_old * x[i]
        y = vectors[Y, i] + d * (1 - overlap - vectors[Y, i] * x[i])
        h_new = h - h_old * x[i] * (z - d) - h * d * x[i]
        if tau > eta and x[i] != 0:
            a *= scalars[EPSILON] ** (x[i] * x[i])
            h = h_new = y = 0.0
        change = error * z - shift * d
        vectors[W, i] += change
        next_shift += change * next_x[i]
        if p != 0:
            a *= math.exp(meta * p / a) if a > 0 else 1.0
        vectors[A, i] = min(max(a, scalars[ETA_MIN]), eta)
        vectors[H_OLD, i], vectors[H, i] = h, h_new + error * y - shift * d
        kept = decay if max(abs(z), abs(p), abs(y)) > FADED else 0.0
        vectors[Z, i], vectors[P, i], vectors[Y, i] = kept * z, kept * p, kept * y
    return next_shift


@vectorised
def learn(
    vectors: Floats, scalars: Floats, rows: Dense, rewards: Floats, discounts: Floats, rho: Floats, endings: Endings
) -> int:
    """`step` along dense rows."""
    for t in range(len(endings)):
        if endings[t] != CUT_OFF:
            following = rows[t + (endings[t] != TERMINATED)]
            if not step(vectors, scalars, rows[t], following, rewards[t], discounts[t], rho[t], endings[t]):
                return t
    return -1
