"""Calls of a kernel that skip Numba's matching of types, which takes longer than a learner's step does."""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba.extending import is_jitted


@cache
def direct(kernel: Any, signature: str) -> Callable[..., Any]:
    """The kernel as compiled for these types of argument, which its caller must then keep to."""
    compiled: Callable[..., Any] = kernel.compile(signature) if is_jitted(kernel) else kernel
    return compiled
