"""Long work says how far it has come, to whoever listens."""

from collections.abc import Callable
from contextvars import ContextVar

Listener = Callable[[str, float, float | None], None]
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(stage: str, done: float = 0, total: float | None = None) -> None:
    """Say that `done` of `total` units of `stage` are behind us. `total` is None where it is unknown."""
    if listen := listener.get():
        listen(stage, done, total)
