"""Users' features and transitions, checked and laid out as the kernels take them."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from foretell.episodes.arrays import finite_numbers, flags, offsets_from_lengths
from foretell.errors import InputError
from foretell.kernels.compiling import Floats, Indices, Offsets
from foretell.kernels.csr import points_inside
from foretell.kernels.linear_steps import CUT_OFF, GOES_ON, TERMINATED, TRUNCATED, Dense, Endings


class SparseRows(NamedTuple):
    """The arrays of a CSR matrix. SciPy's own takes longer to build than a step takes to learn from."""

    starts: Offsets
    columns: Indices
    values: Floats

    def owners(self) -> Offsets:
        """The row of each entry."""
        return np.arange(len(self.starts) - 1).repeat(self.starts[1:] - self.starts[:-1])


class Steps(NamedTuple):
    """Rows of features, and for each the step that leaves it."""

    rows: Dense | SparseRows
    rewards: Floats
    discounts: Floats
    rho: Floats
    endings: Endings

    def numbers(self, start: int, stop: int) -> tuple[Floats, Floats, Floats, Endings]:
        """All but the features, for some of the rows."""
        return self.rewards[start:stop], self.discounts[start:stop], self.rho[start:stop], self.endings[start:stop]

    def matrix(self, width: int) -> Any:
        """The rows as an array or a SciPy matrix."""
        rows = self.rows
        if isinstance(rows, SparseRows):
            return sparse.csr_array((rows.values, rows.columns, rows.starts), (row_count(rows), width))
        return rows


def log_steps(features: Any, width: int, rewards: Any, lengths: Any, finished: Any, discount: Any, rho: Any) -> Steps:
    """Episodes laid end to end."""
    rows = checked_rows("features", features, width)
    count = row_count(rows)
    ends = offsets_from_lengths(lengths, count)[1:] - 1
    done = np.ones(len(ends), np.bool_) if finished is None else flags("finished", finished, len(ends))
    endings = np.full(count, GOES_ON, np.int8)
    endings[ends[~done] - 1] = TRUNCATED  # in an episode of one row this hits another's end, which is set next
    endings[ends] = np.where(done, TERMINATED, CUT_OFF)
    discounts = _per_row("discount", discount, count, 1.0)
    discounts[ends] = 0
    return Steps(
        rows, finite_numbers("rewards", rewards, count), discounts, _per_row("rho", rho, count, np.inf), endings
    )


def single_step(x: Any, next_x: Any, width: int, reward: Any, discount: float, rho: float, ending: int) -> Steps:
    """One transition."""
    if not (isinstance(reward, (float, Real, np.bool_)) and math.isfinite(reward)):
        raise InputError(f"reward must be a finite number, not {reward!r}.")
    rows = _one_row("x", x, width)
    if ending == TERMINATED:
        return Steps(rows, np.array([reward], np.float64), np.zeros(1), np.array([rho]), np.array([ending], np.int8))
    if next_x is None:
        raise InputError("next_x is None, but the episode goes on. Pass the next features, or terminated=True.")
    numbers = np.array([reward, 0, discount, 0, rho, 0], np.float64)
    both = _stacked(rows, _one_row("next_x", next_x, width), width)
    return Steps(both, numbers[:2], numbers[2:4], numbers[4:], np.array([ending, CUT_OFF], np.int8))


def checked_rows(name: str, given: Any, width: int, flat: bool = False) -> Dense | SparseRows:
    """A table of `width` columns; if `flat`, also a single row. Dense floats are neither copied nor read here."""
    table = given if sparse.issparse(given) else _dense(name, given)
    shape = table.shape
    if shape[-1:] != (width,) or not (len(shape) == 2 or (flat and len(shape) == 1)):
        raise InputError(f"{name} has the shape {shape}, but it must have rows of {width:,} features.")
    if isinstance(table, np.ndarray):
        return table.reshape(-1, width)
    if table.format == "coo" and len(shape) == 1:  # what indexing a CSR array gives, and slow to convert
        starts, columns = np.array([0, len(table.data)]), table.coords[0]
    else:
        table = table.tocsr()
        starts, columns = table.indptr.astype(np.int64), table.indices[: len(table.data)]
    if not points_inside(starts, columns, width):
        raise InputError(f"{name} is not a valid sparse matrix: its indices point outside it.")
    used = slice(starts[-1])
    return SparseRows(
        starts, np.ascontiguousarray(columns[used], np.int32), np.ascontiguousarray(table.data[used], float)
    )


def as_dense(rows: Dense | SparseRows, width: int) -> Dense:
    """Rows as an array."""
    if not isinstance(rows, SparseRows):
        return rows
    table = np.zeros((row_count(rows), width))
    np.add.at(table, (rows.owners(), rows.columns), rows.values)
    return table


def row_count(rows: Dense | SparseRows) -> int:
    return len(rows.starts) - 1 if isinstance(rows, SparseRows) else len(rows)


def numbers_in(rows: Dense | SparseRows) -> Dense:
    """The numbers that the rows store."""
    return rows.values if isinstance(rows, SparseRows) else rows


def require_finite(rows: Dense | SparseRows) -> None:
    """Name the first feature that is not a finite number."""
    numbers = numbers_in(rows)
    if (finite := np.isfinite(numbers)).all():
        return
    at = int(finite.argmin())
    if isinstance(rows, SparseRows):
        row, column = int(np.searchsorted(rows.starts, at, side="right")) - 1, int(rows.columns[at])
    else:
        row, column = divmod(at, rows.shape[1])
    raise InputError(f"Feature {column} in row {row} is {numbers.flat[at]}, which is not a finite number.")


def _dense(name: str, given: Any) -> Dense:
    try:
        single = getattr(given, "dtype", None) == np.float32
        return np.ascontiguousarray(given, np.float32 if single else np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers or a SciPy sparse matrix: {error}") from error


def _one_row(name: str, given: Any, width: int) -> Dense | SparseRows:
    rows = checked_rows(name, given, width, flat=True)
    if row_count(rows) != 1:
        raise InputError(f"{name} has {row_count(rows):,} rows, but a step takes one. Use learn for many.")
    return rows


def _stacked(first: Dense | SparseRows, second: Dense | SparseRows, width: int) -> Dense | SparseRows:
    if isinstance(first, SparseRows) and isinstance(second, SparseRows):
        columns, values = np.concatenate([first.columns, second.columns]), np.concatenate([first.values, second.values])
        return SparseRows(np.array([0, len(first.columns), len(columns)]), columns, values)
    return np.vstack([as_dense(first, width), as_dense(second, width)])


def _per_row(name: str, given: Any, count: int, most: float) -> Floats:
    numbers = finite_numbers(name, np.full(count, given) if np.ndim(given) == 0 else np.array(given), count)
    if (wrong := (numbers < 0) | (numbers > most)).any():
        at = int(wrong.argmax())
        allowed = "at least 0" if most == np.inf else f"from 0 to {most:g}"
        raise InputError(f"{name} is {numbers[at]:g} in row {at}, but it must be {allowed}.")
    return numbers
