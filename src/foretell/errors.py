"""The errors that foretell raises."""

from importlib import import_module
from typing import Any


class ForetellError(Exception):
    """The base of every error that foretell raises on purpose."""


class InputError(ForetellError, ValueError):
    """A log, a saved model or an option cannot be used. The message names the cause and the remedy."""


class SolveError(ForetellError, ArithmeticError):
    """A linear system could not be solved accurately."""


class DivergenceError(ForetellError, ArithmeticError):
    """A learner's values are growing without bound."""


def import_extra(module: str, extra: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f'This needs {module}, which is not installed. In a checkout of foretell, run: pip install ".[{extra}]"'
        ) from error
