"""A log row by row: what each visit weighs, what it went on to earn, and which fold it falls in."""

from collections.abc import Iterator

import numpy as np

from foretell.episodes.episodes import Episodes
from foretell.kernels.compiling import Floats
from foretell.methods.returns import lambda_returns


def visit_weights(log: Episodes, weights: Floats | None = None) -> Floats:
    """How many visits each row stands for, given the episodes' own weights or others."""
    rows = np.repeat(log.multiples if weights is None else weights, log.lengths)
    rows[log.cut_offs] = 0
    return rows


def row_returns(log: Episodes, discount: float, lambda_: float, values: Floats | None = None) -> Floats:
    """Each row's λ-return, given each row's value, or else 0. The return of a cut-off row is its value."""
    values = np.zeros(len(log.rewards)) if values is None else values
    last = np.zeros(len(values), np.bool_)
    last[log.offsets[1:] - 1] = True
    rewards, stops = log.rewards.copy(), log.cut_offs
    rewards[stops] = values[stops]
    return lambda_returns(rewards, np.roll(values, -1), last, None, discount, lambda_)


def fold_weights(log: Episodes, count: int = 5) -> Iterator[Floats]:
    """For each fold, the weight that each episode has in it: dealt by id, and so the same in any order.

    An episode of weight w is w episodes, which scatter over the folds.
    """
    order = np.argsort(log.keys, kind="stable")
    weights = log.multiples[order]
    copies = np.clip(np.floor(weights) - 1, 0, 2**62).astype(np.int64)
    first, rng = weights - copies, np.random.default_rng(0)
    for fold in range(count):
        drawn = rng.binomial(copies, 1 / (count - fold))
        copies -= drawn
        held = np.empty(len(log))
        held[order] = drawn + first * (np.arange(len(log)) % count == fold)
        yield held


def value_bounds(log: Episodes, discount: float) -> tuple[float, float]:
    """What predictions are kept within: (0, 1) for chances, or else the range of the returns."""
    visits, finished = visit_weights(log) > 0, np.repeat(log.finished, log.lengths)
    rewards = log.rewards[visits]
    if log.rewards[visits & ~finished].any():
        # What unfinished episodes have earned adds to what is yet to come, so only the sign is known.
        return (-np.inf if rewards.min() < 0 else 0.0), (np.inf if rewards.max() > 0 else 0.0)
    returns = row_returns(log, discount, 1.0)[finished | (discount < 1)]
    if np.isin(rewards, (0, 1)).all() and returns.max() <= 1:
        return 0.0, 1.0
    return float(returns.min()), float(returns.max())
