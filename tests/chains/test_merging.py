from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
import pytest
from hypothesis import given
from logs.lists import as_episodes, episode_lists
from polars.testing import assert_frame_equal

import foretell as ft
from foretell.api.estimate import Estimate
from foretell.methods.catalogue import fit_log
from foretell.methods.method import Settings
from foretell.solving.chains import PartlySummed


class InBatches:
    """A log in parts, each with only its own states, in an order of its own."""

    def __init__(self, log, count):
        self.origin = log.origin
        self.parts = [
            self._own_labels(log.take(part)) for part in np.array_split(np.arange(len(log)), count) if len(part)
        ]

    @staticmethod
    def _own_labels(part):
        used, codes = np.unique(-part.states, return_inverse=True)
        return replace(part, labels=part.labels.take(-used), states=codes.astype(np.int32))

    def fold(self, summarise):
        return reduce(add, map(summarise, self.parts))


def assert_same_in_batches(log, method, count):
    batches, whole = InBatches(log, count), ft.fit(log, method).table
    for form in (batches, PartlySummed(None, batches.parts)):
        table = Estimate(fit_log(form, method, Settings()), log.origin, method, Settings()).table
        assert_frame_equal(table, whole, rel_tol=1e-9, abs_tol=1e-9)


@pytest.mark.parametrize("method", ["auto", "mc", "mc-first", "ce"])
@given(episode_lists())
def test_batches_add_up_to_the_whole(method, episodes):
    assert_same_in_batches(as_episodes(episodes), method, 3)


@pytest.mark.parametrize("states", [300, 4000])
def test_small_batches_fold_their_groups_into_those_of_a_large_chain(states):
    sample = ft.tasks.random_cyclic(states, seed=0).sample(states // 2, seed=0)
    finished = np.arange(len(sample)) % 4 > 0
    assert_same_in_batches(ft.Episodes.from_arrays(sample.states, sample.rewards, sample.lengths, finished), "auto", 25)
