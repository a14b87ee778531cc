"""The sizes and seeds that tasks accept."""

import numpy as np

from foretell.errors import InputError

Seed = int | np.random.Generator | np.random.SeedSequence | None
MAX_STATES = 20_000_000


def generator(seed: Seed) -> np.random.Generator:
    """NumPy's generator for a seed; a fresh one for None."""
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}.") from error
