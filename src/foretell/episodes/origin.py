"""Where a log came from and how it was understood."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Origin:
    """What the summary says about the reading of a log, and what a saved model needs to read another like it."""

    sources: tuple[str, ...] = ()
    """The names of the files."""
    rows: int = 0
    """How many rows they held."""
    roles: dict[str, str] = field(default_factory=dict)
    """What was used for what, such as {"episode": "user", "order": "file order"}."""
    quantity: str = "expected return"
    """What a value means here, such as 'chance of reaching "paid"' or 'days until "closed"'."""
    notes: tuple[str, ...] = ()
    """What was assumed or left out, in whole sentences."""
    warnings: tuple[str, ...] = ()
    """What looks wrong, each with advice."""
    options: dict[str, Any] = field(default_factory=dict)
    """The reading options as JSON values, with all that was derived (columns, bin edges, silence) frozen."""
    by: str | None = None
    """The column that splits the episodes into groups. It is then the first column of the labels."""
