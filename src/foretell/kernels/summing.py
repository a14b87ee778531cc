"""Sums over the visits of a log.

A visit's target is earned + γ·carry·V(next). With `one_step`, that is its reward and the next state. Without, it is the
rest of the episode's return and, if the episode is unfinished, the state where it stood. Where `counted` is not empty,
only the rows that it marks count. Indices are unsigned, which spares Numba a test for negative ones.
"""

import numpy as np

from foretell.kernels.compiling import Flags, Floats, Indices, Offsets, kernel

LogArrays = tuple[Indices, Floats, Offsets, Flags]
"""States, rewards, offsets and finished."""
DealArrays = tuple[Offsets, Offsets, Floats]
"""Episodes, the group that each counts in, and for how much."""


@kernel
def count_visits(log: LogArrays, deals: DealArrays, counts: Floats, last_seen: Offsets, extremes: Floats) -> None:
    """Add to each state's visits, episodes, endings and stops: the rows of `counts`.

    `extremes` gets the least and greatest reward, the least and greatest undiscounted return, and the greatest
    distance of a reward from −1, 0 or 1, as |r³ − r|.
    """
    states, rewards, offsets, finished = log
    episodes, _, shares = deals
    visits, visitors = counts[0], counts[1]
    low = high = least = most = odd = 0.0
    for deal in range(len(episodes)):
        episode, share = episodes[deal], shares[deal]
        start, stop = offsets[episode], offsets[episode + 1]
        counts[3 - finished[episode], states[stop - 1]] += share
        stop -= not finished[episode]
        earning = False
        for row in range(np.uint64(start), np.uint64(stop)):
            state = np.uint32(states[row])
            visits[state] += share
            visitors[state] += share if last_seen[state] != episode else 0.0
            last_seen[state] = episode
            earning |= (rewards[row] != 0) & (np.int64(row) < stop - 1)
        total = 0.0
        for back in range(stop - 1, (start if earning else max(start, stop - 1)) - 1, -1):
            reward = rewards[np.uint64(back)]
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
    all_count, with_leaks = len(counted) == 0, len(sums) > 1
    for deal in range(len(episodes)):
        episode, share = episodes[deal], shares[deal]
        errors, leaks = sums[0, groups[deal]], sums[-1, groups[deal]]
        last = offsets[episode + 1] - 1
        ahead, carry = 0.0, 0.0
        if not finished[episode]:
            ahead, carry, last = values[states[last]], 1.0, last - 1
        for back in range(last, offsets[episode] - 1, -1):
            row = np.uint64(back)
            state = np.uint32(states[row])
            target, value, carry = rewards[row] + discount * ahead, values[state], discount * carry
            if all_count or counted[row]:
                errors[state] += share * (target - value)
                if with_leaks:
                    leaks[state] += share * (1 - carry)
            ahead, carry = (value, 1.0) if one_step else (target, carry)


@kernel
def table_steps(log: LogArrays, deals: DealArrays, counts: Floats, gains: Floats, endings: Floats) -> None:
    """Add each step from i to j, and its reward, at i·states + j. An ending adds its reward and 1 to endings[:, i]."""
    states, rewards, offsets, finished = log
    episodes, _, shares = deals
    size = endings.shape[1]
    for deal in range(len(episodes)):
        episode, share = episodes[deal], shares[deal]
        last = np.uint64(offsets[episode + 1] - 1)
        for row in range(np.uint64(offsets[episode]), last):
            cell = np.uint32(states[row] * size + states[row + np.uint64(1)])
            counts[cell] += share
            if rewards[row] != 0:
                gains[cell] += share * rewards[row]
        if finished[episode]:
            endings[0, np.uint32(states[last])] += share * rewards[last]
            endings[1, np.uint32(states[last])] += share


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
