"""The tabular methods, slowly and as their sources state them.

An episode is (states, rewards, finished), with a reward per state. Each oracle returns {state: value} for the states
that it has a value for.
"""

from collections import Counter, defaultdict

import numpy as np

END = object()


def steps(episode):
    """(state, reward, next state or END) for each visit."""
    states, rewards, finished = episode
    return list(zip(states, rewards, [*states[1:], END] if finished else states[1:], strict=False))


def in_turn(episodes):
    """A stream of (episode, state, reward, next state), one episode after another."""
    return [(k, *step) for k, each in enumerate(episodes) for step in steps(each)]


def step_size(alpha, decay, n):
    return 1 / n if alpha == "1/n" else alpha / (1 + decay * (n - 1))


def td_stream(stream, discount, alpha, lambda_, trace="accumulating", initial=0.0, decay=0.0):
    """TD(λ) over (episode, state, reward, next state), with separate traces for each episode."""
    v, n, traces = defaultdict(lambda: initial, {END: 0.0}), Counter(), defaultdict(Counter)
    for episode, i, r, j in stream:
        e = traces[episode]
        n[i] += 1
        e[i] = 1 if trace == "replacing" else e[i] + 1
        error = r + discount * v[j] - v[i]
        for k in e:
            v[k] += step_size(alpha, decay, n[k]) * error * e[k]
            e[k] *= discount * lambda_
    return {i: v[i] for i in n}


def td(episodes, discount, **options):
    return td_stream(in_turn(episodes), discount, **options)


def increments(episode, v, discount, lambda_, trace):
    """Σ δ e over an episode, with the values held still."""
    e, total = Counter(), Counter()
    for i, r, j in steps(episode):
        e[i] = 1 if trace == "replacing" else e[i] + 1
        for k in e:
            total[k] += (r + discount * v[j] - v[i]) * e[k]
            e[k] *= discount * lambda_
    return total


def td_by_episode(episodes, discount, alpha, lambda_, trace="accumulating", initial=0.0, decay=0.0):
    v, n = defaultdict(lambda: initial, {END: 0.0}), Counter()
    for episode in episodes:
        n.update(i for i, _, _ in steps(episode))
        for k, change in increments(episode, v, discount, lambda_, trace).items():
            v[k] += step_size(alpha, decay, n[k]) * change
    return {i: v[i] for i in n}


def repeated_presentation(episodes, discount, lambda_, trace="accumulating", alpha=0.01):
    """Sutton 1988: sum the increments over the whole training set, apply them, and repeat until they vanish."""
    v = defaultdict(float)
    while True:
        changes = [increments(episode, v, discount, lambda_, trace) for episode in episodes]
        total = {k: sum(change[k] for change in changes) for k in set().union(*changes)}
        if max(map(abs, total.values())) < 1e-11:
            return {k: v[k] for k in total}
        for k, change in total.items():
            v[k] += alpha * change


def online_lambda_return_stream(stream, discount, alpha, lambda_, initial=0.0, decay=0.0):
    """What true online TD(λ) must equal: after every step, redo the open episodes' visits with the λ-returns so far."""
    start = defaultdict(lambda: initial, {END: 0.0})
    v, n, visits = start, Counter(), []
    last = {episode: t for t, (episode, *_) in enumerate(stream)}
    for t, (episode, i, r, j) in enumerate(stream):
        n[i] += 1
        visits.append((episode, i, r, v[j], step_size(alpha, decay, n[i])))
        targets, later = [], {}
        for each, _, reward, ahead, _ in reversed(visits):
            later[each] = reward + discount * ((1 - lambda_) * ahead + lambda_ * later.get(each, ahead))
            targets.insert(0, later[each])
        v = start.copy()
        for (_, k, _, _, size), target in zip(visits, targets, strict=True):
            v[k] += size * (target - v[k])
        if all(last[each] <= t for each in later):
            start, visits = v, []
    return {i: v[i] for i in n}


def online_lambda_return(episodes, discount, **options):
    return online_lambda_return_stream(in_turn(episodes), discount, **options)


def hl_stream(stream, discount, lambda_=1.0, initial=0.0):
    """Evidence ages by λ with every step, and a trace is discounted with its own episode's."""
    states = {state for _, i, _, j in stream for state in (i, j)} - {END}
    v, n = dict.fromkeys(states, initial) | {END: 0.0}, dict.fromkeys(states, 1.0)
    traces, last = defaultdict(Counter), {episode: t for t, (episode, *_) in enumerate(stream)}
    for t, (episode, i, r, j) in enumerate(stream):
        e = traces[episode]
        e[i] += 1
        n[i] += 1
        change = (r + discount * v[j] - v[i]) * (1 if j is END else n[j] / (n[j] - discount * e[j]))
        for k in states:
            v[k] += change * e[k] / n[k]
            e[k] *= discount
            for counts in (n, *traces.values()):
                counts[k] *= lambda_
        if last[episode] == t:
            del traces[episode]
    return {i: v[i] for _, i, _, _ in stream}


def hl(episodes, discount, **options):
    return hl_stream(in_turn(episodes), discount, **options)


def btd(episodes, discount, alpha, initial=0.0, decay=0.0):
    v, n = defaultdict(lambda: initial, {END: 0.0}), Counter()
    for episode in episodes:
        for i, r, j in reversed(steps(episode)):
            n[i] += 1
            v[i] += step_size(alpha, decay, n[i]) * (r + discount * v[j] - v[i])
    return {i: v[i] for i in n}


def lstd(episodes, discount, lambda_, weights=None):
    """Dense A and b. Every state must be visited, and reach an ending."""
    states = list({state: None for episode in episodes for state in episode[0]})
    x = dict(zip(states, np.eye(len(states)), strict=True)) | {END: np.zeros(len(states))}
    a, b = 0, 0
    for episode, weight in zip(episodes, weights or [1] * len(episodes), strict=True):
        z = 0
        for i, r, j in steps(episode):
            z = discount * lambda_ * z + x[i]
            a, b = a + weight * np.outer(z, x[i] - discount * x[j]), b + weight * z * r
    return dict(zip(states, np.linalg.solve(a, b), strict=True))


def corrected(episodes, discount, refresh=0):
    """Corrected TD on any log, with each value summed afresh from its definition."""
    v, earned, n, lost = {END: 0.0}, Counter(), Counter(), Counter()
    count, stored, turn = Counter(), {}, 0

    def recompute(i):
        onward = sum(count[k, j] * stored[k, j] for k, j in count if k == i != j)
        v[i] = (earned[i] + discount * onward) / (n[i] - discount * count[i, i])

    for episode in episodes:
        path = steps(episode)
        while path and path[-1][2] not in v:
            visited = [i for i, _, _ in path]
            if discount < 1 and path[-1][2] in visited:
                loop = path[visited.index(path[-1][2]) :]
                lap = sum(discount**t * r for t, (_, r, _) in enumerate(loop))
                v[path[-1][2]] = lap / (1 - discount ** len(loop))
            else:
                lost[path.pop()[0]] += 1
        for i, r, j in reversed(path):
            n[i] += 1
            earned[i] += r
            if j is not END:
                count[i, j] += 1
                stored[i, j] = v[j]
            recompute(i)
        ring = list(count)
        for _ in range(refresh * len(path) if ring else 0):
            turn = turn if turn < len(ring) else 0
            stored[ring[turn]] = v[ring[turn][1]]
            recompute(ring[turn][0])
            turn += 1
    return {i: v[i] for i in n if lost[i] <= n[i]}
