"""From the codes of a categorical column to indices among the labels that it uses."""

import numpy as np
from numpy.typing import NDArray

from foretell.kernels.compiling import Flags, Indices, kernel


@kernel
def recode(codes: NDArray[np.uint32], ranks: Indices, indices: Indices, seen: Flags) -> None:
    """indices[i] = ranks[codes[i]], with each code that occurs marked in `seen`."""
    for i in range(len(codes)):
        indices[i] = ranks[codes[i]]
        seen[codes[i]] = True
