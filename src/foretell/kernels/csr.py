"""A check of the indices of a CSR matrix, which SciPy does not make and other kernels rely on."""

from typing import Any

from numpy.typing import NDArray

from foretell.kernels.compiling import kernel


@kernel
def points_inside(starts: NDArray[Any], columns: NDArray[Any], width: int) -> bool:
    """Whether the rows follow one another within `columns`, and every column is from 0 to below `width`."""
    wrong = starts[0] != 0 or starts[-1] > len(columns)
    for row in range(1, len(starts)):
        wrong |= starts[row] < starts[row - 1]
    for k in range(len(columns)):
        wrong |= (columns[k] < 0) | (columns[k] >= width)
    return not wrong
