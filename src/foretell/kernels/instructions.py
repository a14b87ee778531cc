"""Single machine instructions that Numba has no name for.

Kernels in other files use them, and would not notice an edit here: to change one, give it a new name.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_instruction: Callable[[Any], Any] = intrinsic


@_instruction
def byte_at(typing: Any, address: Any) -> Any:
    """The byte at an address, as a word."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.load(builder.inttoptr(arguments[0], ir.IntType(8).as_pointer())), ir.IntType(64))

    return types.uint64(types.uint64), build


@_instruction
def word_at(typing: Any, address: Any) -> Any:
    """The eight bytes at an address."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], ir.IntType(64).as_pointer()), align=1)

    return types.uint64(types.uint64), build


@_instruction
def folded_product(typing: Any, first: Any, second: Any) -> Any:
    """The two halves of the 128-bit product, one laid over the other."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide, word = ir.IntType(128), ir.IntType(64)
        product = builder.mul(*(builder.zext(each, wide) for each in arguments))
        return builder.xor(builder.trunc(product, word), builder.trunc(builder.lshr(product, wide(64)), word))

    return types.uint64(types.uint64, types.uint64), build


@_instruction
def prefetch(typing: Any, address: Any) -> Any:
    """Start fetching an address into the cache."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        fetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(fetch, [builder.inttoptr(arguments[0], pointer), word(0), word(3), word(1)])

    return types.void(types.uint64), build
