"""Where a column's strings lie in memory, by Arrow's C stream interface, so that a kernel can read them uncopied."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_int64, c_void_p

import numpy as np
import polars as pl

from foretell.kernels.compiling import Hashes


class _Array(ctypes.Structure):
    _fields_ = [
        *((name, c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
        ("buffers", POINTER(c_void_p)),
        ("children", c_void_p),
        ("dictionary", c_void_p),
        ("release", CFUNCTYPE(None, c_void_p)),
        ("private_data", c_void_p),
    ]


class _Schema(ctypes.Structure):
    _fields_ = [
        *((name, c_char_p) for name in ("format", "name", "metadata")),
        *((name, c_int64) for name in ("flags", "n_children")),
        ("children", c_void_p),
        ("dictionary", c_void_p),
        ("release", CFUNCTYPE(None, c_void_p)),
        ("private_data", c_void_p),
    ]


class _Stream(ctypes.Structure):
    """Only the members that are used, which come first."""

    _fields_ = [(name, CFUNCTYPE(c_int, c_void_p, c_void_p)) for name in ("get_schema", "get_next")]


_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


@contextmanager
def string_views(column: pl.Series) -> Iterator[tuple[np.uint64, Hashes]]:
    """The address of the views of a column's cells as text, and those of the buffers that they point into."""
    plain = isinstance(column.dtype, pl.String) and not column.has_nulls()
    with _exported(column if plain else column.cast(pl.String).fill_null("")) as array:
        if array.null_count:
            raise RuntimeError(f"Polars {pl.__version__} handed over null strings, whose views cannot be read.")
        buffers = [address or 0 for address in array.buffers[2 : array.n_buffers - 1]]
        yield np.uint64((array.buffers[1] or 0) + 16 * array.offset), np.array(buffers, np.uint64)


def buffered_bytes(text: pl.Series) -> int:
    """How much memory some strings keep alive, which includes that of any others in the same buffers."""
    with _exported(text) as array:
        return sum(ctypes.cast(array.buffers[array.n_buffers - 1], POINTER(c_int64))[: array.n_buffers - 3])


@contextmanager
def _exported(text: pl.Series) -> Iterator[_Array]:
    """Its buffers are the validity bits, the views, those of the text, and last the sizes of those."""
    capsule = text.rechunk().__arrow_c_stream__()
    address = _capsule_pointer(capsule, b"arrow_array_stream")
    stream, schema, array = _Stream.from_address(address), _Schema(), _Array()
    try:
        failed = stream.get_schema(address, byref(schema)) or stream.get_next(address, byref(array))
        if failed or schema.format != b"vu" or array.length != len(text):
            raise RuntimeError(f"Polars {pl.__version__} did not hand over its strings as Arrow views.")
        yield array
    finally:
        for held in (array, schema):
            if held.release:
                held.release(byref(held))
