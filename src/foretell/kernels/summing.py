"""Sums over the visits of a log."""

import numpy as np

from foretell.kernels.compiling import Flags, Floats, Indices, Offsets, kernel

ONE_STEP, EVERY_VISIT, FIRST_VISIT = range(3)

LogArrays = tuple[Indices, Floats, Offsets, Flags]
"""States, rewards, offsets and finished."""


@kernel
def count_visits(log: LogArrays, weights: Floats, first: int, stop: int, counts: Floats, extremes: Floats) -> None:
    """Add episodes first to stop to each state's visits, episodes, endings and stops: the columns of `counts`.

    `extremes` holds the least and greatest reward, the least and greatest undiscounted return, and the greatest
    distance of a reward from −1, 0 or 1, as |r³ − r|.
    """
    states, rewards, offsets, finished = log
    last_seen = np.full(len(counts), -1, np.int64)
    low, high, least, most, odd = extremes[0], extremes[1], extremes[2], extremes[3], extremes[4]
    for episode in range(first, stop):
        weight = weights[episode]
        last = offsets[episode + 1] - 1
        if finished[episode]:
            counts[states[last], 2] += weight
        else:
            counts[states[last], 3] += weight
            last -= 1
        total = 0.0
        for row in range(last, offsets[episode] - 1, -1):
            state, reward = np.uint32(states[np.uint64(row)]), rewards[np.uint64(row)]
            counts[state, 0] += weight
            counts[state, 1] += weight * (last_seen[state] != episode)
            last_seen[state] = episode
            if reward != 0:
                total += reward
                low, high = min(low, reward), max(high, reward)
                least, most = min(least, total), max(most, total)
                odd = max(odd, abs(reward * reward * reward - reward))
    extremes[0], extremes[1], extremes[2], extremes[3], extremes[4] = low, high, least, most, odd


@kernel
def sum_targets(
    log: LogArrays,
    deals: tuple[Offsets, Offsets, Floats],
    kind: int,
    discount: float,
    sums: Floats,
    links: tuple[Indices, Indices, Floats, Floats],
) -> int:
    """Sum each visit's target, earned + γ·carry·V(next), without knowing V. Returns the number of links written.

    A deal is an episode, its group and its share. sums[group, state] gathers what was earned and what leaks, which is
    1 − γ·carry. A link is (group·states + state, next, carry, earned); its last array may be empty, to skip it.
    A table of recent links merges most repeats, and whoever reads the links adds up the rest.
    """
    states, rewards, offsets, finished = log
    episodes, groups, shares = deals
    sources, targets, carried, gained = links
    size = sums.shape[1]
    slots = 64
    while slots < min(size * (size | 1), 4 * len(sources), 1 << 22):
        slots *= 2
    recent = np.zeros(slots, np.int32)
    first_row = np.zeros(size, np.int64)
    sources[0], count = -1, 1  # link 0 matches nothing, so an empty slot needs no test of its own
    for deal in range(len(episodes)):
        episode, group, share = episodes[deal], groups[deal], shares[deal]
        start, last = offsets[episode], offsets[episode + 1] - 1
        earned, carry, target = 0.0, 0.0, np.int32(-1)
        if not finished[episode]:
            carry, target, last = 1.0, states[last], last - 1
        if kind == FIRST_VISIT:
            for row in range(last, start - 1, -1):
                first_row[states[row]] = row
        for row in range(last, start - 1, -1):
            state = states[np.uint64(row)]
            earned = rewards[np.uint64(row)] + discount * earned
            if kind != FIRST_VISIT or first_row[state] == row:
                sums[np.uint64(group), np.uint32(state), 0] += share * earned
                sums[np.uint64(group), np.uint32(state), 1] += share * (1 - discount * carry)
                if target >= 0:
                    source, slot = group * size + state, np.uint64((state * (size | 1) + target) & (slots - 1))
                    at = np.uint32(recent[slot])
                    if sources[at] != source or targets[at] != target:
                        at, recent[slot], count = np.uint32(count), count, count + 1
                        sources[at], targets[at] = source, target
                    carried[at] += share * carry
                    if earned != 0 and len(gained):
                        gained[at] += share * earned
            carry *= discount
            if kind == ONE_STEP:
                earned, carry, target = 0.0, 1.0, state
    return count
