"""A user's chain from a file: a square matrix, or a list of steps."""

import zipfile
from collections.abc import Hashable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from foretell.errors import InputError
from foretell.kernels.compiling import Floats
from foretell.wording import quoted

CHANCE_COLUMNS = ("probability", "chance", "p")


class ChainFile(NamedTuple):
    """The arguments of `from_matrix` that a file can hold."""

    matrix: Any
    names: list[Hashable] | None = None
    rewards: sparse.coo_array | None = None


def read_chain(path: Path) -> ChainFile:
    """Read NumPy's .npy, SciPy's sparse .npz, or else a CSV file."""
    try:
        if path.suffix.lower() == ".npy":
            return ChainFile(np.load(path, allow_pickle=False))
        if path.suffix.lower() == ".npz":
            return ChainFile(sparse.load_npz(path).tocoo())
        cells = pl.read_csv(path.read_bytes(), has_header=False, infer_schema=False)
    except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile, pl.exceptions.PolarsError) as error:
        reason = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
        raise InputError(f"{reason}. A chain is read from a UTF-8 CSV, a .npy or a sparse .npz file.") from error
    cells = cells.select(pl.all().str.strip_chars().str.normalize().replace("", None))
    cells = cells.with_row_index("row", 1).filter(pl.any_horizontal(pl.exclude("row").is_not_null()))
    if cells.is_empty():
        raise InputError("The file holds no chances.")
    header = [(cell or "").casefold() for cell in cells.row(0)[1:]]
    if {"from", "to"} <= set(header):
        return _steps(cells[1:], dict(zip(header, cells.columns[1:], strict=True)))
    return _matrix(cells)


def _steps(cells: pl.DataFrame, columns: dict[str, str]) -> ChainFile:
    """One row per step, with columns from, to, probability and perhaps reward."""
    chance = next((columns[name] for name in CHANCE_COLUMNS if name in columns), None)
    if chance is None or cells.is_empty():
        raise InputError('A list of steps needs the columns "from", "to" and "probability", and at least one row.')
    pairs = cells.select(columns["from"], columns["to"])
    for wrong, fault in [
        (pairs.select(pl.any_horizontal(pl.all().is_null())).to_series(), "has an empty state"),
        (pairs.is_duplicated(), "has a step that is listed again. Give each pair of states once"),
    ]:
        if wrong.any():
            raise InputError(f"Row {cells['row'].filter(wrong)[0]} {fault}.")
    names = pl.concat(pairs.get_columns()).unique(maintain_order=True)
    where = tuple(column.cast(pl.Enum(names)).to_physical().to_numpy() for column in pairs)

    def square(column: str) -> sparse.coo_array:
        return sparse.coo_array((_numbers(cells, [column])[:, 0], where), shape=(len(names), len(names)))

    return ChainFile(square(chance), names.to_list(), square(columns["reward"]) if "reward" in columns else None)


def _matrix(cells: pl.DataFrame) -> ChainFile:
    """Rows of chances, perhaps under a row of names, and perhaps with the same names down the side."""
    columns = cells.columns[1:]
    corner, *others = cells.row(0)[1:]
    if cells.height == len(columns) + 1:
        return ChainFile(_numbers(cells[1:], columns), _names([corner, *others]))
    side = cells[columns[0]][1:].to_list()
    if others and None not in others and set(side) == set(others) and not _is_number(corner):
        in_order_of_side = [columns[1 + others.index(name)] for name in side]
        return ChainFile(_numbers(cells[1:], in_order_of_side), side)
    return ChainFile(_numbers(cells, columns))


def _names(header: list[Hashable]) -> list[Hashable]:
    chances = pl.select(_parsed(pl.lit(pl.Series(header, dtype=pl.String))).is_between(0, 1, "none").any()).item()
    if chances or None in header or len(set(header)) < len(header):
        raise InputError("There is one row more than there are columns, but the first does not name each state once.")
    return header


def _is_number(cell: str | None) -> bool:
    return pl.select(_parsed(pl.lit(cell, pl.String))).item() is not None


def _parsed(text: pl.Expr) -> pl.Expr:
    """A decimal, or a fraction such as 1/3, which no decimal gives exactly."""
    above, below = (text.str.extract(r"^(-?\d+)/(\d+)$", part).cast(pl.Float64) for part in (1, 2))
    return text.cast(pl.Float64, strict=False).fill_null(above / below)


def _numbers(cells: pl.DataFrame, columns: list[str]) -> Floats:
    """Some columns as numbers. An empty cell is 0."""
    numbers = cells.select(_parsed(pl.col(name).fill_null("0")) for name in columns).to_numpy()
    if len(wrong := np.argwhere(~np.isfinite(numbers))):
        row, column = int(wrong[0, 0]), columns[wrong[0, 1]]
        raise InputError(
            f"Row {cells['row'][row]}, column {cells.columns.index(column)} holds {quoted(cells[column][row])}, which "
            "is not a number. Separate cells with commas; names along the top and down the side must be the same."
        )
    return numbers
