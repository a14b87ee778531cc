"""How kernels are compiled, and the array types that they take.

A cached kernel does not notice an edit to a function in another file, so a kernel calls only its own file's steps.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]
Offsets = NDArray[np.int64]
Hashes = NDArray[np.uint64]
Flags = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])


class _DiskCache(FunctionCache):
    """Numba's own first imports its whole compiler, which takes 0.2 s. Compiled code needs only the runtime."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]


def kernel_with(**options: Any) -> Callable[[Function], Function]:
    """`kernel`, with further Numba options."""
    settings = {"error_model": "numpy", "nogil": True, **options}

    def compile_lazily(function: Function) -> Function:
        compiled = numba.njit(**settings)(function)
        with suppress(RuntimeError):  # no cache folder is writable: compile in each process
            compiled._cache = _DiskCache(function)  # type: ignore[no-untyped-call]
        return cast(Function, compiled)

    return compile_lazily


def kernel(function: Function) -> Function:
    """Compile on first call, keep the result on disk, and run without the interpreter's lock."""
    return kernel_with()(function)


def inlined(function: Function) -> Function:
    """A kernel that is also pasted into the kernels that call it."""
    return kernel_with(inline="always")(function)
