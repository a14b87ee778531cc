"""Open a log."""

from typing import Any

from foretell.episodes.log import Log
from foretell.reading.read import read


def open_log(source: Any, **options: Any) -> Log:
    """The log in memory."""
    return read(source, **options)
