"""The errors that foretell raises, and the wording that they share."""

import difflib
import json
from collections.abc import Iterable
from importlib import import_module
from itertools import islice
from typing import Any


class ForetellError(Exception):
    """The base of every error that foretell raises on purpose."""


class InputError(ForetellError, ValueError):
    """A log, a saved model or an option cannot be used. The message names the cause and the remedy."""


class SolveError(ForetellError, ArithmeticError):
    """A linear system could not be solved accurately."""


class DivergenceError(ForetellError, ArithmeticError):
    """A learner's values are growing without bound."""


def quoted(text: object, limit: int = 80) -> str:
    """Users' text as it appears in a message: in quotes, cut if long, with control characters spelt out."""
    shown = str(text)
    return json.dumps(shown if len(shown) <= limit else shown[:limit] + "…", ensure_ascii=False)


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, or else lists some."""
    names = [str(each) for each in islice(known, 10_000)]
    folded = {each.casefold(): each for each in names}
    if nearest := difflib.get_close_matches(str(name).casefold(), folded, n=1):
        return f"Did you mean {quoted(folded[nearest[0]])}?"
    more = ", …" if len(names) > 15 else "."
    return f"Choose from {', '.join(map(quoted, names[:15]))}{more}"


def several(given: Any) -> list[Any]:
    """An argument that may be one thing or many, as a list. Text is one thing."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def check_fraction(name: str, value: Any) -> float:
    """`value` as a float, if it lies in [0, 1]."""
    try:
        if 0 <= value <= 1:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name} must be a number from 0 to 1, not {value!r}.")


def import_extra(module: str, extra: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f'This needs {module}, which is not installed. In a checkout of foretell, run: pip install ".[{extra}]"'
        ) from error
