"""Monte Carlo and certainty equivalence, slowly. An episode is (states, rewards, finished, weight)."""

from collections import defaultdict

import numpy as np


def targets(episodes, method, discount):
    """For each visit that counts: its state, weight, what it earned, and the factor and state it goes on with."""
    for states, rewards, finished, weight in episodes:
        visits = len(states) if finished else len(states) - 1
        for t in range(visits):
            if method == "mc-first" and states[t] in states[:t]:
                continue
            stop = t + 1 if method == "ce" else visits
            earned = sum(discount ** (k - t) * rewards[k] for k in range(t, stop))
            yield states[t], weight, earned, discount ** (stop - t), states[stop] if stop < len(states) else None


def with_a_value(episodes, method, discount):
    ahead = defaultdict(set)
    for state, _, _, _, following in targets(episodes, method, discount):
        ahead[state].add(following)
    if discount < 1:
        valued = set(ahead)
        while stuck := {state for state in valued if not ahead[state] & (valued | {None})}:
            valued -= stuck
        return valued
    valued = set()
    while found := {state for state in ahead if ahead[state] & (valued | {None})} - valued:
        valued |= found
    return valued


def cut_back(episodes, valued):
    for states, rewards, finished, weight in episodes:
        while not finished and len(states) > 1 and states[-1] not in valued:
            states, rewards = states[:-1], rewards[:-1]
        yield states, rewards, finished, weight


def visit_counts(episodes, method):
    counts = defaultdict(float)
    for state, weight, *_ in targets(episodes, method, 1):
        counts[state] += weight
    return counts


def values(episodes, method, discount=1.0):
    """State → value, or None."""
    kept = list(cut_back(episodes, with_a_value(episodes, "ce", discount)))
    kept = list(cut_back(kept, with_a_value(kept, method, discount)))
    seen, used = visit_counts(episodes, method), visit_counts(kept, method)
    index = {state: i for i, state in enumerate(used)}
    matrix, side = np.zeros((len(index), len(index))), np.zeros(len(index))
    for state, weight, earned, factor, following in targets(kept, method, discount):
        matrix[index[state], index[state]] += weight
        side[index[state]] += weight * earned
        if following is not None:
            matrix[index[state], index[following]] -= weight * factor
    solved = np.linalg.solve(matrix, side)
    return {
        state: solved[index[state]] if state in index and used[state] >= seen[state] / 2 - 1e-9 else None
        for states, *_ in episodes
        for state in states
    }


def jackknife_errors(episodes, method):
    """State → standard error, by leaving out one episode at a time."""
    fits = [values(episodes[:i] + episodes[i + 1 :], method) for i in range(len(episodes))]
    return {state: np.std([fit[state] for fit in fits]) * np.sqrt(len(fits) - 1) for state in fits[0]}
