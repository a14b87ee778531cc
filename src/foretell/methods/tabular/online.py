"""Learning one step at a time.

A step only checks its arguments and joins a list. The kernels run when a value is asked for or enough steps have
gathered, which gives the same numbers as running them at once, at a fraction of the cost.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import zip_longest
from math import inf, isfinite, isnan
from typing import Any

import numpy as np

from foretell.episodes.log import Log
from foretell.errors import InputError
from foretell.methods.tabular.backward import cycle_error
from foretell.methods.tabular.model import Model
from foretell.methods.tabular.options import check_number
from foretell.methods.tabular.rows import Rows
from foretell.methods.tabular.traced import Paused, TracedRule
from foretell.methods.values import Values

_BATCH = 1024


@dataclass(slots=True)
class _Open:
    """An episode under way: the steps that are yet to be learnt from, and the state where it stands."""

    states: list[int]
    rewards: list[float] = field(default_factory=list)
    visited: set[int] | None = None
    """Kept for the rules that refuse cycles."""
    paused: Paused = Paused()  # noqa: RUF009
    learnt: Counter[tuple[int, int]] | None = None
    """The steps already learnt from, under a rule that does not wait for the end."""


class Online:
    """Gathers steps into episodes for a model."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._index = model.register.index
        self._traced = model.rule if isinstance(model.rule, TracedRule) else None
        self._longest = inf if self._traced is None else _BATCH
        self._open: dict[Hashable, _Open] = {}
        self._latest: _Open | None = None
        self._jumps = 0
        # Whole episodes that wait for the kernel, laid end to end.
        self._states: list[int] = []
        self._rewards: list[float] = []
        self._offsets = [0]
        self._finished: list[bool] = []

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
            self._close(episode, finished=there < 0)
        elif len(path.rewards) >= self._longest:
            self._catch_up()
        return None

    def value(self, state: Hashable) -> float | None:
        """A state's value as it now stands, or None if it has none yet."""
        self._catch_up()
        index = self._model.register.find(state)
        if index is None or index >= self._model.rule.size:
            return None
        value = float(self._model.rule.values(slice(index, index + 1))[0])
        return None if isnan(value) else value

    def _learn(self, log: Log) -> None:
        self._catch_up()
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
        self._catch_up()
        self._model.reserve()
        self._model.census.stood[[path.states[-1] for path in self._open.values()]] = True
        notes = []
        if self._open and self._traced is None:
            notes.append(
                f"Episodes still open, which count once they are terminated or truncated: {len(self._open):,}."
            )
        if self._jumps:
            notes.append(
                f"Episodes truncated because the next step started in another state: {self._jumps:,}. "
                "If episodes are interleaved, pass episode= to each step."
            )
        return self._model.values([path.learnt for path in self._open.values() if path.learnt]), notes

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
        if self._traced is not None and self._latest is not None:
            self._advance(self._traced, self._latest)
        path = self._open.get(episode)
        if path is not None and path.states[-1] != here:
            self._jumps += 1
            self._close(episode, finished=False)
            path = None
        if path is None:
            path = self._open[episode] = _Open([here], [], set() if self._model.rule.acyclic else None)
        self._latest = path
        return path

    def _close(self, episode: Hashable, finished: bool) -> None:
        path, self._latest = self._open.pop(episode), None
        if self._traced is not None and path.learnt:
            self._advance(self._traced, path, finished)
            self._model.census.count_steps(path.learnt, finished)
            return
        self._states += path.states
        self._rewards += path.rewards if finished else [*path.rewards, 0.0]
        self._offsets.append(len(self._states))
        self._finished.append(finished)
        if len(self._states) >= _BATCH:
            self._learn_closed()

    def _catch_up(self) -> None:
        self._model.check_usable()
        self._learn_closed()
        if self._traced is not None and self._latest is not None:
            self._advance(self._traced, self._latest)

    def _learn_closed(self) -> None:
        if self._finished:
            rows = _rows(self._states, self._rewards, self._offsets, self._finished)
            self._states, self._rewards, self._offsets, self._finished = [], [], [0], []
            self._model.learn_rows(rows)

    def _advance(self, rule: TracedRule, path: _Open, finished: bool = False) -> None:
        """Learn from the steps that an open episode has taken since it was last learnt from."""
        if not path.rewards:
            return
        self._learn_closed()
        with self._model.updating():
            rows = _rows(path.states, path.rewards, [0, len(path.states)], [finished])
            path.paused = rule.advance(rows, path.paused, pause=not finished)
            self._model.note(len(path.rewards), max(map(abs, path.rewards)))
        path.learnt = path.learnt or Counter()
        path.learnt.update(zip_longest(path.states[: len(path.rewards)], path.states[1:], fillvalue=-1))
        path.states, path.rewards = path.states[-1:], []

    def _snapshot(self) -> dict[str, Any]:
        self._catch_up()
        paths = [
            {
                "episode": episode,
                "states": np.array(path.states),
                "rewards": np.array(path.rewards),
                "paused": tuple(path.paused),
                "learnt": np.array([(*step, count) for step, count in (path.learnt or {}).items()], np.int64),
            }
            for episode, path in self._open.items()
        ]
        return {"model": self._model.snapshot(), "open": paths, "jumps": self._jumps}

    def _resume(self, tree: dict[str, Any]) -> None:
        self._model.resume(tree["model"])
        self._jumps = tree["jumps"]
        for saved in tree["open"]:
            states, rewards, paused = saved["states"].tolist(), saved["rewards"].tolist(), Paused(*saved["paused"])
            named = np.concatenate([states, paused.states])
            if len(states) != len(rewards) + 1 or named.min() < 0 or named.max() >= self._model.register.size:
                raise ValueError("an open episode does not fit its states")
            visited = set(states[:-1]) if self._model.rule.acyclic else None
            learnt = Counter({(i, j): count for i, j, count in saved["learnt"].tolist()})
            self._open[saved["episode"]] = _Open(states, rewards, visited, paused, learnt)


def _rows(states: list[int], rewards: list[float], offsets: list[int], finished: list[bool]) -> Rows:
    bounds, ended = np.array(offsets), np.array(finished)
    stops = bounds[1:] - ~ended
    return Rows(np.array(states, np.int32), np.array(rewards), bounds[:-1], stops, ended, np.ones(len(ended)))
