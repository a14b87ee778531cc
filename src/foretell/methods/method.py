"""What the catalogue holds for each method."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from foretell.arguments import check_fraction
from foretell.episodes.log import Log
from foretell.errors import InputError
from foretell.methods.values import Values


@dataclass(frozen=True)
class Settings:
    """What a fit was asked for."""

    discount: float = 1.0
    level: float | None = 0.95
    """The confidence level of the intervals, or None to skip them."""
    options: dict[str, Any] = field(default_factory=dict)
    """The method's own options, such as `alpha`: only those that the user gave."""

    @classmethod
    def checked(cls, discount: Any, level: Any, options: dict[str, Any]) -> Self:
        """Settings from a user's arguments."""
        if level is not None and check_fraction("level", level) in (0, 1):
            raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
        return cls(check_fraction("discount", discount), level, options)


@dataclass(frozen=True)
class Method:
    """One row of the catalogue."""

    name: str
    fit: Callable[[Log, Settings], Values]
    options: tuple[str, ...] = ()
    """The names that `Settings.options` may hold."""
    ordered: bool = False
    """Whether the result depends on the order of the episodes. Such a method refuses weights and clusters."""
