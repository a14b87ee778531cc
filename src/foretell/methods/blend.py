"""How much of `ce` the data supports in each state.

The gap ce − mc is noise plus `ce`'s bias. The bias is taken to be random, on a scale τ that the whole log shares and
that may be 0, with heavy tails across states. Given the scale, the weight on `ce` is noise² / (noise² + bias²).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from foretell.kernels.compiling import Floats

SCALES = np.array([0, *np.geomspace(0.01, 2, 10)])
SCALE_PRIOR = np.array([0.5, *np.full(10, 0.05)])
TAILS = np.array([0.3, 1, 4])
TAIL_PRIOR = np.array([0.5, 0.4, 0.1])


class Blend(NamedTuple):
    weight: Floats
    """The expected weight on `ce`."""
    doubt: Floats
    """The variance of that weight."""


def blend(gap: Floats, variance: Floats, episodes: Floats, influence: Floats) -> Blend:
    squared = gap**2 / variance
    weights = 1 / (1 + (SCALES[:, None, None] * TAILS[:, None]) ** 2 * episodes)
    fit = np.log(TAIL_PRIOR)[:, None] + 0.5 * (np.log(weights) - squared * weights)
    top = fit.max(axis=1, keepdims=True)
    fit = np.exp(fit - top)
    total = fit.sum(axis=1, keepdims=True)
    evidence = (np.log(total) + top).sum(axis=(1, 2))
    chance = softmax(np.log(SCALE_PRIOR) + evidence * _independence(influence))[:, None, None] * fit / total
    mean = (chance * weights).sum(axis=(0, 1))
    return Blend(mean, np.maximum((chance * weights**2).sum(axis=(0, 1)) - mean**2, 0))


def _independence(influence: Floats) -> float:
    states, groups = influence.shape
    unit = influence / np.maximum(np.linalg.norm(influence, axis=1, keepdims=True), 1e-300)
    gram = unit @ unit.T if states < groups else unit.T @ unit
    return states / max(float(np.sum(gram**2)) - states * (states - 1) / groups, states, 1)
