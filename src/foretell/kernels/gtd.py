"""GTD(λ) (Maei 2011) with the regulariser ξ of TDRC (Ghiassian et al. 2020).

z ← ρ(γλz + x)
w ← w + α[δz − γ'(1 − λ)(z·h)x']
h ← h + β[δz − (h·x)x − ξh]
"""

import math

from foretell.kernels.compiling import Floats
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

BETA, XI = range(OWN, OWN + 2)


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
    w, z, h = vectors[0], vectors[1], vectors[2]
    v = next_v = h_x = h_z = 0.0
    for i in range(len(w)):
        v += w[i] * x[i]
        next_v += w[i] * next_x[i]
        h_x += h[i] * x[i]
        h_z += h[i] * z[i]
    scale = scalars[SCALE] + abs(reward)
    if not abs(v) + abs(next_v) + abs(h_x) <= RUNAWAY * scale < math.inf:
        return False
    alpha, beta, xi, decay = scalars[ALPHA], scalars[BETA], scalars[XI], scalars[CARRIED] * scalars[LAMBDA]
    error = reward + discount * next_v - v
    correction = discount * (1 - scalars[LAMBDA]) * rho * (decay * h_z + h_x)
    for i in range(len(w)):
        trace = rho * (decay * z[i] + x[i])
        w[i] += alpha * (error * trace - correction * next_x[i])
        h[i] += beta * (error * trace - h_x * x[i] - xi * h[i])
        z[i] = trace if abs(trace) > FADED else 0.0
    scalars[SCALE], scalars[CARRIED] = scale, discount if ending == GOES_ON else 0.0
    return True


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
