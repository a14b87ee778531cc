"""What the rows of a log are fitted to."""

import numpy as np

from foretell.episodes.episodes import Episodes
from foretell.kernels.compiling import Floats, Offsets
from foretell.methods.returns import lambda_returns

FOLDS = 5


def episode_weights(log: Episodes) -> Floats:
    """How many episodes each one stands for."""
    return np.ones(len(log)) if log.weights is None else log.weights


def cut_offs(log: Episodes) -> Offsets:
    """The rows that are not visits: the last of each unfinished episode."""
    return log.offsets[1:][~log.finished] - 1


def visit_weights(log: Episodes, weights: Floats | None = None) -> Floats:
    """How many visits each row stands for, given the episodes' own weights or others."""
    rows = np.repeat(episode_weights(log) if weights is None else weights, log.lengths)
    rows[cut_offs(log)] = 0
    return rows


def row_returns(log: Episodes, discount: float, lambda_: float, values: Floats | None = None) -> Floats:
    """Each row's λ-return, given each row's value, or else 0. The return of a cut-off row is its value."""
    values = np.zeros(len(log.rewards)) if values is None else values
    last = np.zeros(len(values), np.bool_)
    last[log.offsets[1:] - 1] = True
    rewards, stops = log.rewards.copy(), cut_offs(log)
    rewards[stops] = values[stops]
    return lambda_returns(rewards, np.roll(values, -1), last, None, discount, lambda_)


def fold_weights(log: Episodes) -> Floats:
    """The weight of each episode (column) in each fold (row). The episodes that a weight stands for are dealt apart."""
    # Whoever scores this fit splits by the keys' highest and lowest bits, so those are stirred into the others.
    stirred = (log.keys ^ (log.keys >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    first = np.empty(len(log), np.int64)
    first[np.argsort(stirred)] = np.arange(len(log)) % FOLDS
    each, rest = np.divmod(episode_weights(log), FOLDS)
    shares: Floats = each + np.clip(rest - (np.arange(FOLDS)[:, None] - first) % FOLDS, 0, 1)
    return shares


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
