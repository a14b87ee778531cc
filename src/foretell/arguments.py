"""Checks of the arguments that users pass."""

import math
from collections.abc import Callable, Iterable
from inspect import Parameter, signature
from typing import Any

from foretell.errors import InputError
from foretell.wording import suggestion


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


def check_number(name: str, value: Any, least: float = -math.inf, otherwise: str = "") -> float:
    """`value` as a float, if it is a finite number from `least` up."""
    try:
        if math.isfinite(value) and value >= least:
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    bound = f", {least:g} or more" if math.isfinite(least) else ""
    raise InputError(f"{name} must be a finite number{bound}{otherwise}, not {value!r}.")


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    """`value` as an integer, if it is one from `least` to `most`."""
    try:
        if least <= value <= most and value == int(value):
            return int(value)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}.")


def check_choice(name: str, value: Any, *choices: str) -> str:
    """`value`, if it is one of `choices`."""
    if isinstance(value, str) and value in choices:
        return value
    raise InputError(f"{name} cannot be {value!r}. {suggestion(value, choices)}")


def options_of(method: Callable[..., Any]) -> tuple[str, ...]:
    """The names of a method's options, which are its keyword-only arguments."""
    return tuple(name for name, each in signature(method).parameters.items() if each.kind is Parameter.KEYWORD_ONLY)
