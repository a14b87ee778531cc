"""Users' arrays, checked and converted once to the types that the kernels take."""

from typing import Any

import numpy as np

from foretell.errors import InputError
from foretell.kernels.compiling import Flags, Floats, Offsets
from foretell.wording import quoted


def finite_numbers(name: str, values: Any, length: int | None = None) -> Floats:
    """A flat array of finite floats, of the given length if there is one."""
    try:
        array = np.require(values, np.float64, ["C", "W", "E"])
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from error
    if array.ndim != 1:
        raise InputError(f"{name} must be a flat array, not one of shape {array.shape}.")
    if length is not None and len(array) != length:
        raise InputError(f"{name} has {len(array):,} entries where {length:,} are needed.")
    if not (finite := np.isfinite(array)).all():
        at = int(finite.argmin())
        raise InputError(f"{name}[{at}] is {quoted(array[at])}, which is not a finite number (NaN or infinite).")
    return array


def flags(name: str, values: Any, length: int) -> Flags:
    """A flat array of true and false, given as such or as 1 and 0."""
    numbers = finite_numbers(name, values, length)
    if (other := (numbers != 0) & (numbers != 1)).any():
        at = int(other.argmax())
        raise InputError(f"{name}[{at}] is {numbers[at]:g}, which is neither true nor false.")
    return numbers.astype(np.bool_)


def offsets_from_lengths(lengths: Any, rows: int) -> Offsets:
    """Where each episode starts, and where the last one ends."""
    counts = finite_numbers("lengths", lengths)
    if (wrong := (counts < 1) | (counts != np.floor(counts))).any():
        at = int(wrong.argmax())
        raise InputError(f"lengths[{at}] is {counts[at]:g}, but an episode has a whole number of rows, at least 1.")
    if counts.sum() != rows:
        raise InputError(f"lengths add up to {counts.sum():,.0f}, but there are {rows:,} rows.")
    return running_offsets(counts.astype(np.int64))


def running_offsets(lengths: Offsets) -> Offsets:
    """0, followed by the running total of `lengths`."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
