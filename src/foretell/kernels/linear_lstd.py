"""The traces of linear LSTD(λ). Its sums are then matrix products."""

from foretell.kernels.compiling import Floats
from foretell.kernels.linear_steps import FADED, vectorised


@vectorised
def trace_rows(rows: Floats, decays: Floats, gains: Floats, trace: Floats) -> None:
    """Replace each row x by its trace, z ← decay·z + gain·x."""
    for t in range(len(decays)):
        for i in range(len(trace)):
            z = decays[t] * trace[i] + gains[t] * rows[t, i]
            rows[t, i] = trace[i] = z if abs(z) > FADED else 0.0
