"""The sizes and seeds that tasks accept."""

from typing import Any

import numpy as np

from foretell.errors import InputError

Seed = int | np.random.Generator | np.random.SeedSequence | None
MAX_STATES = 20_000_000


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    """`value` as an integer, if it is one from `least` to `most`."""
    try:
        if least <= value <= most and value == int(value):
            return int(value)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}.")


def generator(seed: Seed) -> np.random.Generator:
    """NumPy's generator for a seed; a fresh one for None."""
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}.") from error
