"""A method's values after each of many checkpoints, over many runs, with no Python cost per run or episode.

Run r's copy of state s is numbered r · states + s. No two runs then share a state, so one learner can learn them all
at once, and one call takes every run from a checkpoint to the next.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from foretell.episodes.arrays import running_offsets
from foretell.episodes.episodes import Episodes
from foretell.episodes.labels import Labels
from foretell.errors import InputError
from foretell.kernels.compiling import Floats
from foretell.methods.catalogue import checked_settings, method_named
from foretell.methods.method import Settings
from foretell.methods.ordered import rule_for
from foretell.methods.tabular.rows import EpisodeRows
from foretell.methods.tabular.rule import Rule
from foretell.methods.tabular.small_chains import SmallChains
from foretell.methods.tabular.td import td


@dataclass(frozen=True)
class Runs:
    """Independent runs of equally many episodes, laid end to end."""

    rows: EpisodeRows
    count: int
    labels: Labels
    """The states of the run that has most."""

    @classmethod
    def deal(cls, log: Episodes, count: int) -> Runs:
        """One log cut into `count` consecutive runs."""
        if len(log) % count:
            raise InputError(f"{len(log):,} episodes do not make {count:,} equal runs.")
        if count * len(log.labels) >= 2**31:
            raise InputError(f"{count:,} runs of {len(log.labels):,} states are too many to learn at once.")
        first = np.arange(count, dtype=np.int32) * np.int32(len(log.labels))
        states = log.states + np.repeat(first, np.diff(log.offsets[:: len(log) // count]))
        return cls(EpisodeRows.of(log)._replace(states=states, ids=None), count, log.labels)

    @classmethod
    def gather(cls, logs: Sequence[Episodes]) -> Runs:
        """One log per run, each with its own numbering of the states."""
        if len({len(log) for log in logs}) != 1:
            raise InputError("Every run needs the same number of episodes.")
        joined = Episodes(
            max((log.labels for log in logs), key=len),
            np.concatenate([log.states for log in logs]),
            np.concatenate([log.rewards for log in logs]),
            running_offsets(np.concatenate([log.lengths for log in logs])),
            np.concatenate([log.finished for log in logs]),
        )
        return cls.deal(joined, len(logs))

    @property
    def length(self) -> int:
        """The number of episodes in a run."""
        return len(self.rows.starts) // self.count

    def curves(
        self,
        method: str,
        checkpoints: Iterable[int],
        *,
        discount: float = 1.0,
        unvisited: float | None = None,
        **options: Any,
    ) -> Floats:
        """values[k, run, state] after checkpoints[k] episodes: NaN or `unvisited` for null, anything on divergence."""
        settings = checked_settings(method, discount, options)
        return np.stack(list(self.follow(method, settings, list(checkpoints), unvisited)))

    def follow(
        self, method: str, settings: Settings, checkpoints: list[int], unvisited: float | None
    ) -> Iterator[Floats]:
        """values[run, state] at each checkpoint in turn."""
        marks = [0, *checkpoints]
        if not checkpoints or sorted(marks) != marks or marks[-1] > self.length:
            raise InputError(f"The checkpoints must rise, from 0 to at most {self.length:,} episodes.")
        learners = self._learners(method_named(method).name, settings)
        for first, last in pairwise(marks):
            for rule, rows in learners if last > first else ():
                chosen = np.arange(0, len(rows.starts), self.length)[:, None] + np.arange(first, last)
                rule.learn(rows.take(chosen.ravel()))
            values = np.concatenate([rule.values() for rule, _ in learners])
            if unvisited is not None:
                values[np.concatenate([rule.null() for rule, _ in learners])] = unvisited
            yield values.reshape(self.count, len(self.labels))

    def _learners(self, method: str, settings: Settings) -> list[tuple[Rule, EpisodeRows]]:
        """One rule for all the runs, or one for each if they would disturb one another."""
        rule, width = self._rule(method, settings), len(self.labels)
        if rule.acyclic:
            rule.check(self.rows, self.labels.take(np.tile(np.arange(width), self.count)))
        if rule.separable:
            rule.reserve(self.count * width)
            return [(rule, self.rows)]
        rows = self.rows._replace(states=self.rows.states % np.int32(width))
        firsts = range(0, len(rows.starts), self.length)
        learners = [(rule_for(method, settings), rows.take(slice(first, first + self.length))) for first in firsts]
        for rule, _ in learners:
            rule.reserve(width)
        return learners

    def _rule(self, method: str, settings: Settings) -> Rule:
        """The method's rule, or one with the same values that needs no sparse solve at each checkpoint."""
        if method in ("mc", "ce") and self.rows.finished.all() and (self.rows.weights == 1).all():
            if method == "mc":
                return td(settings.discount, alpha="1/n", lambda_=1, update="episode")
            if len(self.labels) <= 256 and self.count * len(self.labels) ** 2 <= 1 << 24:
                return SmallChains(settings.discount, len(self.labels))
        return rule_for(method, settings)
