"""A step size that may fall as a state's visits add up."""

from typing import Any, NamedTuple

from foretell.arguments import check_number
from foretell.errors import InputError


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
