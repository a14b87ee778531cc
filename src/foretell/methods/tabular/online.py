"""Learning one step at a time.

A step only checks its arguments and joins a list. The kernels run when a value is asked for or enough steps have
gathered, which gives the same numbers as running them at once, at a fraction of the cost.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import zip_longest
from math import inf, isfinite, isnan
from typing import Any

import numpy as np

from foretell.episodes.log import Log
from foretell.errors import InputError
from foretell.methods.tabular.backward import cycle_error
from foretell.methods.tabular.model import Model
from foretell.methods.tabular.options import check_number
from foretell.methods.tabular.rows import Gathered, Rows
from foretell.methods.tabular.traced import TracedRule
from foretell.methods.tabular.turns import Turns
from foretell.methods.values import Values

_BATCH = 1024


@dataclass(slots=True)
class _Open:
    """An episode under way. The last of its states is where it stands."""

    states: list[int]
    rewards: list[float]
    visited: set[int] | None
    """Kept for the rules that refuse cycles."""
    sent: int = 0
    """How many of these steps have gone to a rule that does not wait for the end."""
    place: int = 0
    """Where that rule's traces of this episode are parked, or 0."""
    earlier: Counter[tuple[int, int]] | None = None
    """The steps before these, which are kept only as counts so that an endless episode takes no more memory."""

    def steps(self) -> Counter[tuple[int, int]]:
        """These steps as counts, with -1 for the ending."""
        return Counter(zip_longest(self.states[: len(self.rewards)], self.states[1:], fillvalue=-1))


class Online:
    """Gathers steps into episodes for a model."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._index = model.register.index
        self._turns = Turns(model.rule) if isinstance(model.rule, TracedRule) else None
        self._longest = inf if self._turns is None else _BATCH
        self._open: dict[Hashable, _Open] = {}
        self._latest: _Open | None = None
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
            here, there = self._index[state], -1 if terminated else self._index[next_state]
            path = self._open.get(episode)
            usual, last = isfinite(reward), bool(terminated or truncated)
        except (LookupError, TypeError, ValueError, OverflowError):
            usual = False
        if not usual:
            self._admit(state, reward, next_state, terminated, truncated, episode)
            return self.step(state, reward, next_state, terminated, truncated, episode)
        if path is None or path is not self._latest or path.states[-1] != here:
            path = self._turn_to(episode, here)
        if path.visited is not None:
            if here in path.visited:
                raise cycle_error(state)
            path.visited.add(here)
        path.rewards.append(float(reward))
        if there >= 0:
            path.states.append(there)
        if last:
            self._close(episode)
        elif len(path.rewards) >= self._longest:
            self._shorten(path)
        return None

    def value(self, state: Hashable) -> float | None:
        """A state's value as it now stands, or None if it has none yet."""
        self._catch_up()
        index = self._model.register.find(state)
        if index is None or index >= self._model.rule.size:
            return None
        value = self._model.rule.value(index)
        return None if isnan(value) else value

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
        begun = [] if self._turns is None else [path.steps() + (path.earlier or Counter()) for path in paths]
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

    def _turn_to(self, episode: Hashable, here: int) -> _Open:
        """The episode that the next step belongs to."""
        if self._latest is not None:
            self._send(self._latest, pause=True)
        path = self._open.get(episode)
        if path is not None and path.states[-1] != here:
            self._jumps += 1
            self._close(episode)
            path = None
        if path is None:
            path = self._open[episode] = _Open([here], [], set() if self._model.rule.acyclic else None)
        self._latest = path
        return path

    def _close(self, episode: Hashable) -> None:
        path, self._latest = self._open.pop(episode), None
        self._send(path, pause=False)
        if path.earlier is None:
            self._closed.add(path.states, path.rewards)
            if len(self._closed.states) >= _BATCH:
                self._empty_closed()
        else:
            self._model.reserve()
            self._model.census.count_steps(path.steps() + path.earlier, len(path.states) == len(path.rewards))

    def _send(self, path: _Open, pause: bool) -> None:
        """Hand an episode's latest steps to a rule that does not wait for its end."""
        if self._turns is not None and (path.sent < len(path.rewards) or not pause):
            path.place = self._turns.add(path.states[path.sent :], path.rewards[path.sent :], path.place, pause)
            path.sent = len(path.rewards)
            if self._turns.waiting >= _BATCH:
                self._model.update(self._turns.take)

    def _shorten(self, path: _Open) -> None:
        self._send(path, pause=True)
        path.earlier = path.earlier or Counter()
        path.earlier.update(path.steps())
        path.states, path.rewards, path.sent = path.states[-1:], [], 0

    def _empty_closed(self) -> None:
        if self._closed.states:
            arrays = self._closed.drain()
            rows = Rows(*arrays, np.ones(len(arrays[-1])))
            if self._turns is None:
                self._model.learn_rows(rows)
            else:
                self._model.reserve()
                self._model.census.count(rows)

    def _catch_up(self) -> None:
        """Bring the values up to date."""
        self._model.check_usable()
        if self._turns is None:
            self._empty_closed()
            return
        if self._latest is not None:
            self._send(self._latest, pause=True)
        if self._turns.waiting:
            self._model.update(self._turns.take)

    def _settle(self) -> None:
        """Bring the counts up to date as well."""
        self._catch_up()
        self._empty_closed()
        self._model.reserve()

    def _snapshot(self) -> dict[str, Any]:
        self._settle()
        paths = [
            [episode, path.states[:], path.rewards[:], path.place, list((path.earlier or {}).items())]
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
            self._open[episode] = _Open(states, rewards, visited, len(rewards), place, Counter(dict(earlier)) or None)
