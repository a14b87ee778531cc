"""How kernels are compiled, and the array types that they take.

A cached kernel does not notice an edit to a function in another file, so a kernel calls only its own file's steps.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]
Offsets = NDArray[np.int64]
Hashes = NDArray[np.uint64]
Flags = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel_with(**options: Any) -> Callable[[Function], Function]:
    """`kernel`, with further Numba options."""
    settings = {"error_model": "numpy", "nogil": True, **options}

    def compile_lazily(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # no cache folder is writable: compile in each process
            return cast(Function, numba.njit(**settings)(function))

    return compile_lazily


def kernel(function: Function) -> Function:
    """Compile on first call, keep the result on disk, and run without the interpreter's lock."""
    return kernel_with()(function)


def inlined(function: Function) -> Function:
    """A kernel that is also pasted into the kernels that call it."""
    return kernel_with(inline="always")(function)
