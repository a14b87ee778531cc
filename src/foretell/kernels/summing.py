"""Sums over the visits of a log.

A visit's target is earned + γ·carry·V(next). With `one_step`, that is its reward and the next state. Without, it is the
rest of the episode's return and, if the episode is unfinished, the state where it stood. Where `counted` is not empty,
only the rows that it marks count. Indices are unsigned, which spares Numba a test for negative ones.
"""

import numpy as np

from foretell.kernels.compiling import Flags, Floats, Indices, Offsets, inlined, kernel

LogArrays = tuple[Indices, Floats, Offsets, Flags]
"""States, rewards, offsets and finished."""
DealArrays = tuple[Offsets, Offsets, Floats]
"""Episodes, the group that each counts in, and for how much."""
VISITS, EPISODES, ENDINGS, STOPS, ENDING_REWARDS = range(5)


@inlined
def _visit(counts: Floats, last_seen: Offsets, state: np.uint64, episode: int, share: float) -> None:
    counts[state, VISITS] += share
    counts[state, EPISODES] += share if last_seen[state] != episode else 0.0
    last_seen[state] = episode


@kernel
def count_visits(
    log: LogArrays,
    deals: DealArrays,
    counts: Floats,
    last_seen: Offsets,
    extremes: Floats,
    steps: Floats,
    gains: Floats,
) -> None:
    """Add to each state's visits, episodes, endings, stops and rewards on ending: the columns of `counts`.

    `extremes` gets the least and greatest reward, the least and greatest undiscounted return, and the greatest
    distance of a reward from −1, 0 or 1, as |r³ − r|. Unless they are empty, `steps` and `gains` get each step from i
    to j, and its reward, at i·states + j.
    """
    states, rewards, offsets, finished = log
    episodes, _, shares = deals
    size, tabled, one = np.uint64(len(last_seen)), len(steps) > 0, np.uint64(1)
    low = high = least = most = odd = 0.0
    for deal in range(np.uint64(len(episodes))):
        episode, share = episodes[deal], shares[deal]
        start, last = np.uint64(offsets[np.uint64(episode)]), np.uint64(offsets[np.uint64(episode) + one]) - one
        state, first_gain = np.uint64(states[start]), last
        for row in range(start, last):
            following = np.uint64(np.uint32(states[row + one]))
            _visit(counts, last_seen, state, episode, share)
            if tabled:
                steps[state * size + following] += share
            if rewards[row] != 0:
                first_gain = min(first_gain, np.uint64(row))
                if tabled:
                    gains[state * size + following] += share * rewards[row]
            state = following
        stop = last
        if finished[np.uint64(episode)]:
            _visit(counts, last_seen, state, episode, share)
            counts[state, ENDINGS] += share
            counts[state, ENDING_REWARDS] += share * rewards[last]
            stop += one
        else:
            counts[state, STOPS] += share
        total = 0.0
        while stop > first_gain:
            stop -= one
            reward = rewards[stop]
            total += reward
            low, high, least, most = min(low, reward), max(high, reward), min(least, total), max(most, total)
            odd = max(odd, abs(reward * reward * reward - reward))
    extremes[0], extremes[1], extremes[2], extremes[3], extremes[4] = low, high, least, most, odd


@kernel
def mark_first_visits(log: LogArrays, last_seen: Offsets, first: Flags) -> None:
    """Mark each row whose state is new to its episode."""
    states, _, offsets, finished = log
    for episode in range(len(finished)):
        for row in range(offsets[episode], offsets[episode + 1]):
            first[row] = last_seen[states[row]] != episode
            last_seen[states[row]] = episode


@kernel
def sum_errors(
    log: LogArrays, deals: DealArrays, one_step: bool, counted: Flags, discount: float, values: Floats, sums: Floats
) -> None:
    """Add each visit's target minus its state's value to sums[0, group, state], and 1 − γ·carry to any sums[1]."""
    states, rewards, offsets, finished = log
    episodes, groups, shares = deals
    all_count, with_leaks, one = len(counted) == 0, len(sums) > 1, np.uint64(1)
    for back in range(len(episodes) - 1, -1, -1):  # backwards, as the rows go, so that memory is read in one direction
        deal = np.uint64(back)
        episode, group, share = np.uint64(episodes[deal]), np.uint64(groups[deal]), shares[deal]
        start, row = np.uint64(offsets[episode]), np.uint64(offsets[episode + one])
        ahead, carry = 0.0, 0.0
        if not finished[episode]:
            row -= one
            ahead, carry = values[np.uint32(states[row])], 1.0
        while row > start:
            row -= one
            state = np.uint32(states[row])
            target, value, carry = rewards[row] + discount * ahead, values[state], discount * carry
            if all_count or counted[row]:
                sums[0, group, state] += share * (target - value)
                if with_leaks:
                    sums[1, group, state] += share * (1 - carry)
            ahead, carry = (value, 1.0) if one_step else (target, carry)


@kernel
def list_links(
    log: LogArrays,
    deals: DealArrays,
    one_step: bool,
    counted: Flags,
    discount: float,
    size: int,
    recent: Indices,
    links: tuple[Indices, Indices, Floats, Floats],
) -> int:
    """List (group·size + state, next, carry, reward) from link 1 on, and return where the list ends.

    Without `one_step`, the episodes must be unfinished. `recent`, whose length is a power of two, remembers where links
    were put, which merges most repeats; whoever reads the list adds up the rest. Empty rewards are skipped.
    """
    states, rewards, offsets, _ = log
    episodes, groups, shares = deals
    sources, targets, carried, gains = links
    all_count, keep_gains, mask = len(counted) == 0, len(gains) > 0, len(recent) - 1
    sources[0], count = -1, 1  # link 0 matches nothing, so an empty slot needs no test of its own
    for deal in range(len(episodes)):
        episode, carry = episodes[deal], shares[deal]
        last, base = offsets[episode + 1] - 1, groups[deal] * size
        target = states[last]
        for back in range(last - 1, offsets[episode] - 1, -1):
            row = np.uint64(back)
            state = states[row]
            if all_count or counted[row]:
                slot = np.uint64((state * (size | 1) + target) & mask)
                at = np.uint32(recent[slot])
                if sources[at] != base + state or targets[at] != target:
                    at, recent[slot], count = np.uint32(count), count, count + 1
                    sources[at], targets[at] = base + state, target
                carried[at] += carry
                if keep_gains and rewards[row] != 0:
                    gains[at] += carry * rewards[row]
            target, carry = (state, carry) if one_step else (target, carry * discount)
    return count
