"""What the reading options mean, one episode and one row at a time."""

from itertools import pairwise


def episodes(rows, reaches=(), time_until=(), ends=(), as_of=None, abandon_after=None, history=0, arrival=False):
    """From (id, time, state, reward) rows to {id: (states, rewards, finished)}, in order of first appearance."""
    by_id = {}
    for row in rows:
        by_id.setdefault(row[0], []).append(row)
    now = max(row[1] for row in rows) if as_of is None else as_of
    found = {}
    for name, own in by_id.items():
        own = [row for row in sorted(own, key=lambda row: row[1]) if row[1] <= now]
        stop = next((at for at, row in enumerate(own) if row[2] in (*reaches, *time_until, *ends)), len(own))
        if stop == 0:
            continue
        states = [tuple(own[at - lag][2] if lag <= at else None for lag in range(history + 1)) for at in range(stop)]
        if time_until:
            episode = _timed(own, states, now, abandon_after)
        elif reaches:
            episode = _reaching(own, states, reaches, ends, now, abandon_after)
        else:
            rewards = [row[3] for row in own[1:]] + [0] if arrival else [row[3] for row in own]
            finished = stop < len(own) or not ends
            episode = states, [*rewards[: stop - 1], rewards[stop - 1] if finished else 0], finished
        if episode:
            found[name] = episode
    return found


def _timed(own, states, now, abandon_after):
    gaps = [later[1] - row[1] for row, later in pairwise(own)]
    if len(states) < len(own):
        return states, gaps[: len(states)], True
    idle = now - own[-1][1]
    if idle > abandon_after:
        return None
    return ([*states, states[-1]], [*gaps, idle, 0], False) if idle else (states, [*gaps, 0], False)


def _reaching(own, states, reaches, ends, now, abandon_after):
    for at in range(len(states)):
        if abandon_after and now - own[at][1] < abandon_after:
            return states[: at + 1], [0] * (at + 1), False
    ended = len(states) < len(own)
    won = ended and own[len(states)][2] in reaches
    return states, [0] * (len(states) - 1) + [int(won)], ended or not ends or abandon_after is not None
