"""What the kernels of the linear learners agree on.

A learner's state is `vectors`, whose first row holds the weights, and `scalars`. Each kernel file has

    step(vectors, scalars, x, next_x, reward, discount, rho, ending) -> whether it was taken
    learn(vectors, scalars, rows, rewards, discounts, rho, endings) -> the row whose step was refused, or -1

A step is refused, and changes nothing, where a number is not finite or a value has run away. A termination has discount
0. A cached kernel does not notice an edit to another file. So each file has its own `learn`, however alike they are,
and the cache must be cleared after an edit to the constants here.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from foretell.kernels.compiling import kernel_with

Dense = NDArray[np.floating[Any]]
Endings = NDArray[np.int8]

GOES_ON, TRUNCATED, TERMINATED, CUT_OFF = range(4)
"""How the step from a row ends. A cut-off row is where a truncated step arrives, and has no step of its own."""

ALPHA, LAMBDA, CARRIED, SCALE, OWN = range(5)
"""Places in `scalars`. CARRIED is the last step's discount, or 0 between episodes. A kernel's own start at OWN."""

RUNAWAY = 1e3
"""No true value exceeds SCALE, the sum of all |rewards| so far and the largest initial value. Estimates may overshoot,
but not by this factor."""

FADED = 1e-18
"""A smaller trace is 0. That keeps lists of live traces short, and keeps out subnormal numbers, which are slow."""

vectorised = kernel_with(fastmath={"reassoc", "contract"}, _nrt=False)
"""A kernel that allocates nothing and may reorder its sums. NaN and infinity keep their meaning."""
