"""The options of the methods that have a step size."""

import math
from typing import Any, NamedTuple

from foretell.errors import InputError, suggestion


class StepSize(NamedTuple):
    """On a state's n-th visit the step size is alpha / (1 + decay · (n − 1))."""

    alpha: float
    decay: float

    @classmethod
    def of(cls, alpha: Any, decay: Any, untuned_decay: float) -> "StepSize":
        """From a number, "1/n", or None for a step size that falls from 1, slowly enough to forget its start."""
        if isinstance(alpha, str) and alpha.replace(" ", "").lower() == "1/n":
            if decay is not None:
                raise InputError('alpha="1/n" already says how the step size falls. Leave decay out.')
            return AVERAGE
        usual = cls(1.0, untuned_decay) if alpha is None else cls(check_number("alpha", alpha, 0, ', or "1/n"'), 0.0)
        return usual if decay is None else cls(usual.alpha, check_number("decay", decay, 0))


AVERAGE = StepSize(1.0, 1.0)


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
