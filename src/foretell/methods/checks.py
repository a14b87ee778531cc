"""Checks of the options that methods take."""

import math
from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any

from foretell.errors import InputError, suggestion


def options_of(method: Callable[..., Any]) -> tuple[str, ...]:
    """The names of a method's options, which are its keyword-only arguments."""
    return tuple(name for name, each in signature(method).parameters.items() if each.kind is Parameter.KEYWORD_ONLY)


def check_number(name: str, value: Any, least: float = -math.inf, otherwise: str = "") -> float:
    """`value` as a float, if it is a finite number from `least` up."""
    try:
        if math.isfinite(value) and value >= least:
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    bound = f", {least:g} or more" if math.isfinite(least) else ""
    raise InputError(f"{name} must be a finite number{bound}{otherwise}, not {value!r}.")


def check_choice(name: str, value: Any, *choices: str) -> str:
    """`value`, if it is one of `choices`."""
    if isinstance(value, str) and value in choices:
        return value
    raise InputError(f"{name} cannot be {value!r}. {suggestion(value, choices)}")
