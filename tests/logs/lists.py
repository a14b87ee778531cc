"""Small logs as plain lists, in the form that the oracles take, and the same as Episodes."""

import numpy as np
from hypothesis import strategies as st
from logs.inline import listed

import foretell as ft


@st.composite
def episode_lists(draw, weighted=True):
    """Up to ten episodes over five states, with cycles, cut-offs and weights."""
    step = st.tuples(st.sampled_from("ABCDE"), st.sampled_from([0.0, 0.0, 1.0, -2.0, 0.25]))
    weight = st.sampled_from([1.0, 1.0, 3.0, 0.5, 40.0]) if weighted else st.just(1.0)
    drawn = draw(
        st.lists(st.tuples(st.lists(step, min_size=1, max_size=6), st.booleans(), weight), min_size=1, max_size=10)
    )
    return [([s for s, _ in steps], [r for _, r in steps], finished, w) for steps, finished, w in drawn]


def as_episodes(episodes):
    states, rewards, finished, weights = zip(*episodes, strict=True)
    return ft.Episodes.from_arrays(
        [state for path in states for state in path],
        [reward for path in rewards for reward in path],
        [len(path) for path in states],
        finished,
        None if set(weights) == {1} else weights,
    )


def as_lists(log):
    return [(*episode, 1.0) for episode in listed(log)]


def merged(task, pairs, episodes, seed):
    """A sample in which the second state of each pair goes by the first one's name, and the true values then."""
    label = np.arange(len(task))
    for kept, hidden in pairs:
        label[hidden] = kept
    sample = task.sample(episodes, seed=seed)
    seen = np.unique(label[sample.states])
    truth = {int(s): np.average(task.values[label == s], weights=task.visits[label == s]) for s in seen}
    return ft.Episodes.from_arrays(label[sample.states], sample.rewards, sample.lengths), truth
