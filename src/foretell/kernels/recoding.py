"""From the codes of a column's spellings to indices among its labels."""

import numpy as np

from foretell.kernels.compiling import Flags, Indices, kernel


@kernel
def recode(codes: Indices, ranks: Indices, seen: Flags) -> None:
    """Replace each code by ranks[code + 1], and mark seen[code + 1]. Code −1 is an empty cell."""
    for i in range(len(codes)):
        at = np.uint32(codes[i] + 1)
        codes[i] = ranks[at]
        seen[at] = True
