"""The forward algorithms of Sutton and Singh (1994), line by line.

A trial is (states, outcome), with no state twice. Values start from `initial`, which must leave no trace.
"""

from collections import Counter, defaultdict

OUTCOME = object()


def td_1n(trials, initial=0.0):
    """The listing that ends section 3."""
    v, n = defaultdict(lambda: initial), Counter()
    for states, z in trials:
        v[OUTCOME], e = z, {}
        for i, j in zip(states, [*states[1:], OUTCOME], strict=True):
            n[i] += 1
            e[i] = 1
            change = (v[j] - v[i]) / n[i]
            for k in e:
                v[k] += change * e[k]
                e[k] *= 1 / n[i]
    return {i: v[i] for i in n}


def td_nn(trials, initial=0.0):
    """TD(1/n) with λ = n_ij / n_i, as the end of section 4 defines it."""
    v, n, n_ij = defaultdict(lambda: initial), Counter(), Counter()
    for states, z in trials:
        v[OUTCOME], e = z, {}
        for i, j in zip(states, [*states[1:], OUTCOME], strict=True):
            n_ij[i, j] += 1
            n[i] += 1
            e[i] = 1
            change = (v[j] - v[i]) / n[i]
            for k in e:
                v[k] += change * e[k]
                e[k] *= n_ij[i, j] / n[i]
    return {i: v[i] for i in n}


def tdc(trials, initial=0.0):
    """The listing of section 4, with equation 12 for the stored outcome, which the listing leaves out."""
    v, stored, n, n_ij = defaultdict(lambda: initial), defaultdict(lambda: initial), Counter(), Counter()
    for states, z in trials:
        e, transitions = {}, list(zip(states, [*states[1:], OUTCOME], strict=True))
        for i, j in transitions:
            n_ij[i, j] += 1
            n[i] += 1
            e[i] = 1
            v_j = stored[i, j] if j is OUTCOME else v[j]
            change = (v_j - v[i] + (n_ij[i, j] - 1) * (v_j - stored[i, j])) / n[i]
            for k in e:
                v[k] += change * e[k]
                e[k] *= n_ij[i, j] / n[i]
        change = (z - stored[transitions[-1]]) / n_ij[transitions[-1]]
        for k in e:
            v[k] += change * e[k]
        stored[transitions[-1]] += change
        for i, j in transitions[:-1]:
            stored[i, j] = v[j]
    return {i: v[i] for i in n}
