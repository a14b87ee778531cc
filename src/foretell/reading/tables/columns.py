"""What a column is wanted as, and how its name is matched."""

import re
import unicodedata
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    """The type that a column's cells are read as."""

    ID = auto()
    """As stored, and not yet trimmed: `labels.tidy` is cheaper on the distinct ids."""
    LABEL = auto()
    """Categories, for `Rows.labels` to turn into codes."""
    NUMBER = auto()
    """Finite Float64."""
    FLAG = auto()
    """Boolean."""
    OUTCOME = auto()
    """Finite Float64, from numbers or from true and false."""
    ORDER = auto()
    """Int64, Float64, or a Datetime without a zone (UTC if the cells had one)."""
    LOOSE_TIME = auto()
    """A Datetime, null where a cell is not one."""
    RAW = auto()
    """Untouched."""


class Column(NamedTuple):
    """A column to load. An empty cell is an error unless it is `optional`."""

    name: str
    kind: Kind
    optional: bool = False


def matching(name: str, columns: Sequence[str]) -> list[str]:
    """The columns that `name` may mean: the exact one, else in any case, else with spaces for underscores."""
    for spelling in (str, _folded, _squeezed):
        if found := [column for column in columns if spelling(column) == spelling(name)]:
            return found
    return []


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", str(name)).strip().casefold()


def _squeezed(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", _folded(name))
