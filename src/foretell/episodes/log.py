"""What a method may ask of a log, whether it is in memory, streamed from disk or spread over a cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Protocol, Self, TypeVar, runtime_checkable

from foretell.episodes.origin import Origin

if TYPE_CHECKING:
    from foretell.episodes.episodes import Episodes


class Mergeable(Protocol):
    """Statistics of some episodes, which add to those of others."""

    def __add__(self, other: Self, /) -> Self: ...


Summed = TypeVar("Summed", bound=Mergeable)


@runtime_checkable
class Log(Protocol):
    """Batches of whole episodes, each with its own labels. It can be passed over more than once."""

    @property
    def origin(self) -> Origin:
        """How the log was read. Its counts and notes are complete after the first pass."""

    def fold(self, summarise: Callable[[Episodes], Summed]) -> Summed:
        """The sum of `summarise` over the batches, in any order. `summarise` must be picklable and pure."""

    def batches(self) -> Iterator[Episodes]:
        """The batches, with episodes in order of first appearance."""
