"""Learning one step at a time.

A rule with traces takes each step at once. For the others, whole episodes gather until a value is asked for or there
are enough of them, which gives the same numbers as learning each at once, at a fraction of the cost.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise
from math import isfinite
from typing import Any

import numpy as np

from foretell.arguments import check_number
from foretell.episodes.log import Log
from foretell.errors import InputError
from foretell.kernels.traces import END
from foretell.methods.tabular.backward import cycle_error
from foretell.methods.tabular.census import RunningCensus
from foretell.methods.tabular.model import Model
from foretell.methods.tabular.rows import EpisodeRows, Gathered
from foretell.methods.tabular.traced import TracedRule
from foretell.methods.tabular.turns import Turns
from foretell.methods.values import Values

_BATCH = 1024


@dataclass(slots=True)
class _Open:
    """An episode under way. The last of its states is where it stands, or END."""

    states: list[int]
    rewards: list[float]
    """Kept for the rules that wait for the end."""
    visited: set[int] | None
    """Kept for the rules that refuse cycles."""
    place: int
    """Where its traces are parked, under a rule that has them."""
    earlier: Counter[tuple[int, int]] | None = None
    """The steps before these, which are kept only as counts so that an endless episode takes no more memory."""

    def steps(self) -> Counter[tuple[int, int]]:
        """All its steps, as counts."""
        steps = Counter(pairwise(self.states))
        return steps if self.earlier is None else steps + self.earlier

    def shorten(self) -> None:
        self.earlier = self.earlier or Counter()
        self.earlier.update(pairwise(self.states))
        del self.states[:-1]

    def paid(self) -> list[float]:
        """A reward for each of its latest steps: 0, where the rule has already had them."""
        return self.rewards[:] or [0.0] * (len(self.states) - 1)


class Online:
    """Gathers steps into episodes for a model."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._index = model.register.index
        self._turns = Turns(model, model.rule) if isinstance(model.rule, TracedRule) else None
        self._open: dict[Hashable, _Open] = {}
        self._closed = Gathered()
        self._jumps = 0

    def step(
        self,
        state: Hashable,
        reward: float,
        next_state: Hashable = None,
        terminated: bool = False,
        truncated: bool = False,
        episode: Hashable = None,
    ) -> None:
        """Learn that leaving `state` earned `reward` and led to `next_state`.

        With `terminated` the episode is over, and `next_state` is ignored. With `truncated` it is cut off, and its
        return goes on with the value of `next_state`. A step that does not start where its episode stood truncates
        that episode and starts another. `episode` tells interleaved episodes apart. A refused step changes nothing.
        """
        try:
            here, there = self._index[state], END if terminated else self._index[next_state]
            path = self._open.get(episode)
            usual, goes_on = isfinite(reward), not (terminated or truncated)
        except (LookupError, TypeError, ValueError, OverflowError):
            usual = False
        if not usual:
            self._admit(state, reward, next_state, terminated, truncated, episode)
            return self.step(state, reward, next_state, terminated, truncated, episode)
        if path is None or path.states[-1] != here:
            path = self._begin(episode, here)
        if (turns := self._turns) is None:
            if path.visited is not None:
                if here in path.visited:
                    raise cycle_error(state)
                path.visited.add(here)
            path.rewards.append(float(reward))
        else:
            if outcome := turns.take(path.place, here, reward, there):
                turns.attend(outcome, path.place, here, reward, there)
            if len(path.states) > _BATCH:
                path.shorten()
        path.states.append(there)
        return None if goes_on else self._close(episode)

    def value(self, state: Hashable) -> float | None:
        """A state's value as it now stands, or None if it has none yet."""
        try:
            index = self._index.get(state)
        except TypeError:
            index = None
        if index is None:
            self._model.check_usable()
            if (index := self._model.register.find(state)) is None:
                return None
        if self._turns is not None:
            return self._turns.value(index)
        if self._closed.states:
            self._empty_closed()
        rule = self._model.rule
        return rule.value(index) if index < rule.size else None

    def _learn(self, log: Log) -> None:
        self._settle()
        steps = self._model.steps
        try:
            for batch in log.batches():
                self._model.learn(batch)
        except BaseException as error:
            if self._model.steps != steps:
                self._model.fail(error)
            raise

    def _values(self) -> tuple[Values, list[str]]:
        """The result so far, and what a summary should say about the steps."""
        self._settle()
        paths, notes = self._open.values(), []
        self._model.census.stood[[path.states[-1] for path in paths]] = True
        if paths and self._turns is None:
            notes.append(f"Episodes still open, which count once they are terminated or truncated: {len(paths):,}.")
        if self._jumps:
            notes.append(
                f"Episodes truncated because the next step started in another state: {self._jumps:,}. "
                "If episodes are interleaved, pass episode= to each step."
            )
        begun = [] if self._turns is None else [path.steps() for path in paths]
        return self._model.values(begun), notes

    def _admit(self, state: Any, reward: Any, next_state: Any, terminated: Any, truncated: Any, episode: Any) -> None:
        """Refuse a bad step, or else register its states."""
        self._model.check_usable()
        check_number("reward", reward)
        try:
            hash(episode), bool(terminated), bool(truncated)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"episode must be hashable, and terminated and truncated true or false: {error}"
            ) from error
        named = {"state": state} if terminated else {"state": state, "next_state": next_state}
        for name, each in named.items():
            self._model.register.check(each, name)
        for each in named.values():
            self._model.register.enter(each)

    def _begin(self, episode: Hashable, here: int) -> _Open:
        if episode in self._open:
            self._jumps += 1
            self._close(episode)
        place = 0 if self._turns is None else self._turns.open()
        path = self._open[episode] = _Open([here], [], set() if self._model.rule.acyclic else None, place)
        return path

    def _close(self, episode: Hashable) -> None:
        path = self._open.pop(episode)
        if self._turns is not None:
            self._turns.close(path.place)
        if path.earlier is None:
            self._closed.add(path.states[:-1] if path.states[-1] == END else path.states, path.paid())
            if len(self._closed.states) >= _BATCH:
                self._empty_closed()
        else:
            self._census().count_steps(path.steps(), path.states[-1] == END)

    def _empty_closed(self) -> None:
        if self._closed.states:
            arrays = self._closed.drain()
            rows = EpisodeRows(*arrays, np.ones(len(arrays[-1])))
            if self._turns is None:
                self._model.learn_rows(rows)
            else:
                self._census().count(rows)

    def _census(self) -> RunningCensus:
        self._model.census.reserve(self._model.register.size)
        return self._model.census

    def _settle(self) -> None:
        """Bring the values and the counts up to date."""
        self._model.check_usable()
        if self._turns is not None:
            self._turns.settle()
        self._empty_closed()
        self._model.reserve()

    def _snapshot(self) -> dict[str, Any]:
        self._settle()
        paths = [
            [episode, path.states[:], path.paid(), path.place, list((path.earlier or {}).items())]
            for episode, path in self._open.items()
        ]
        turns = None if self._turns is None else self._turns.snapshot()
        return {"model": self._model.snapshot(), "open": paths, "turns": turns, "jumps": self._jumps}

    def _resume(self, tree: dict[str, Any]) -> None:
        self._model.resume(tree["model"])
        self._jumps = tree["jumps"]
        if self._turns is not None:
            self._turns.resume(tree["turns"], [place for _, _, _, place, _ in tree["open"]])
        for episode, states, rewards, place, earlier in tree["open"]:
            if len(states) != len(rewards) + 1 or min(states) < 0 or max(states) >= self._model.register.size:
                raise ValueError("an open episode does not fit its states")
            visited = set(states[:-1]) if self._model.rule.acyclic else None
            self._open[episode] = _Open(
                states, rewards if self._turns is None else [], visited, place, Counter(dict(earlier)) or None
            )
