"""What every format offers: a header, a sample, and rows in chunks."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple
from zlib import error as ZlibError

import numpy as np
import polars as pl

from foretell.errors import ForetellError, InputError
from foretell.kernels.compiling import Flags, Offsets
from foretell.reading.limits import MAX_COLUMNS
from foretell.reading.tables.columns import matching
from foretell.wording import quoted, suggestion

SAMPLE_ROWS = 1000
Hints = Mapping[str, pl.DataType | None]
"""The columns to read, each with the type that text may be parsed into straight away."""


@dataclass(frozen=True)
class Dialect:
    """What the user said about how the files were saved."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | int | None = None
    date_format: str | None = None
    decimal: str | None = None


class Chunk(NamedTuple):
    """Consecutive rows of one table, and the number of each as its user would count."""

    frame: pl.DataFrame
    numbers: range | Offsets

    def part(self, rows: slice) -> "Chunk":
        return Chunk(self.frame[rows], self.numbers[rows])

    def keep(self, kept: Flags) -> "Chunk":
        return self if kept.all() else Chunk(self.frame.filter(kept), as_array(self.numbers)[kept])


def as_array(numbers: range | Offsets) -> Offsets:
    """Row numbers written out."""
    return np.arange(numbers.start, numbers.stop, dtype=np.int64) if isinstance(numbers, range) else numbers


class Table(ABC):
    """One file or frame. It can be pickled, and read any number of times."""

    sample: pl.DataFrame
    """The first rows, with every column."""
    points_are_decimal = True
    """Whether 1.234 is a fraction when nothing else tells."""
    in_memory = False
    lists_labels = False
    """Whether text is stored as codes into a list, so that categories cost nothing to read."""
    shareable = True
    """Whether another process could read it."""
    edges: tuple[int, ...] = (0, -1)
    """Which of its first and last rows are those of a whole file, where totals may stand."""

    def __init__(self, name: str, header: Sequence[str]) -> None:
        if len(header) > MAX_COLUMNS:
            raise InputError(f"{name} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}.")
        self.name = name
        self.repeated: set[str] = set()
        self.columns = self._distinct([cell.strip().lstrip("\ufeff") for cell in header])

    @abstractmethod
    def chunks(self, hints: Hints, rows: int | None = None) -> Iterator[Chunk]:
        """Some columns of the rows that are not blank, in chunks of no more than about `rows`."""

    @abstractmethod
    def estimated_rows(self) -> int:
        """Roughly how many rows there are, found without reading them."""

    def sections(self, rows: int | None) -> list[Any]:
        """Tables of about `rows` rows each that add up to this one, if it can be split. One may be a Dask task."""
        return [self]

    def find(self, name: str) -> str | None:
        """The column that `name` means, if there is one."""
        found = matching(name, self.columns)
        if len(found) > 1 or self.repeated.intersection(found):
            raise InputError(f"{self.name} has more than one column called {quoted(name)}. Rename all but one.")
        return found[0] if found else None

    def require(self, name: str, option: str | None = None) -> str:
        """The column that `name` means."""
        if (found := self.find(name)) is not None:
            return found
        advice = f" Name the column with {option}." if option else ""
        if len(self.columns) == 1:
            advice += " Only one column was found: if there are more, give --separator."
        raise InputError(f"{self.name} has no column {quoted(name)}. {suggestion(name, self.columns)}{advice}")

    def _distinct(self, header: list[str]) -> tuple[str, ...]:
        names: dict[str, None] = {}
        taken = set(header)
        for place, cell in enumerate(header, 1):
            name = cell
            if cell and cell in names:
                self.repeated.add(cell)
            if not cell or cell in names:
                name = f"{cell or 'column'}_{place}"
                while name in taken or name in names:
                    name += "_"
            # Polars would take these for patterns. A name is matched without its padding, so a space does no harm.
            names[name + " " * (name == "*" or (name.startswith("^") and name.endswith("$")))] = None
        return tuple(names)


@contextmanager
def reading(name: str, form: str, *errors: type[BaseException]) -> Iterator[None]:
    """Turn a library's complaint about a file into a message that names the file."""
    damage: tuple[type[BaseException], ...]
    damage = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, EOFError, ZlibError, *errors)
    try:
        yield
    except ForetellError:
        raise
    except damage as error:
        reason = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot read {name} as {form}: {quoted(reason, 200)}. If it is damaged or cut short, export it again."
        ) from error
