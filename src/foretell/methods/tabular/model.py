"""A rule, the labels of its states and its counts: all that it takes to go from logs to a result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from foretell.episodes.episodes import Episodes
from foretell.errors import DivergenceError, ForetellError, InputError
from foretell.kernels.threads import in_threads
from foretell.methods.tabular.census import RunningCensus, StepCounts
from foretell.methods.tabular.register import Register
from foretell.methods.tabular.rows import EpisodeRows
from foretell.methods.tabular.rule import Rule, SolvedRule
from foretell.methods.values import Values

_RUNAWAY = 1e4
"""How many times larger than any that the rewards could add up to a value must be, to count as divergence."""


class Model:
    """Learns from whole episodes. After a failure halfway through an update, it refuses all further use."""

    def __init__(self, method: str, rule: Rule) -> None:
        self.method = method
        self.rule = rule
        self.register = Register()
        self.census = RunningCensus(rule.discount)
        if isinstance(rule, SolvedRule):
            rule.labels = lambda: self.register.labels
        self.steps = 0
        self.largest_reward = 0.0
        self._failure: ForetellError | None = None

    def check_usable(self) -> None:
        if self._failure is not None:
            raise self._failure.with_traceback(None)

    def fail(self, error: BaseException) -> None:
        """Refuse all further use."""
        # With no state known, each step takes the slow path, which checks for failure.
        self.register.index.clear()
        self._failure = self._failure or ForetellError(
            f"This learner is half updated, since learning stopped on an error: {str(error) or type(error).__name__} "
            "Start a new one, or load a saved one."
        )

    def check(self, log: Episodes) -> EpisodeRows:
        """The rows of a log that the rule can learn from."""
        if log.features is not None:
            raise InputError(f"Method {self.method} needs states, but the log has features. Use ft.linear_learner.")
        if self.rule.ordered and log.weights is not None:
            raise InputError(
                f"Method {self.method} depends on the order of the episodes, so it cannot use weights. "
                "Leave out --weight, or use ce, mc, lstd or auto."
            )
        rows = EpisodeRows.of(log)
        self.rule.check(rows, log.labels)
        return rows

    def learn(self, log: Episodes) -> None:
        rows = self.check(log)
        places = self.register.enter_all(log.labels)
        self.learn_rows(rows if places is None else rows._replace(states=places[rows.states]))

    def learn_rows(self, rows: EpisodeRows) -> None:
        """Learn from episodes whose states are already in the register."""

        def learn_and_count() -> tuple[int, float]:
            jobs: list[Callable[[EpisodeRows], Any]] = [self.rule.learn, self.census.count]
            _, largest_reward = in_threads(lambda job: job(rows), jobs, 1 if len(rows.states) < 200_000 else None)
            return rows.visits, largest_reward

        self.update(learn_and_count)

    def update(self, learn: Callable[[], tuple[int, float]]) -> None:
        """Make room, learn, and check for divergence. `learn` returns how many steps it took, and their largest |r|."""
        self.check_usable()
        try:
            self.reserve()
            steps, largest_reward = learn()
            self.steps += steps
            self.largest_reward = max(self.largest_reward, largest_reward)
            self._check_growth()
        except BaseException as error:
            self.fail(error)
            raise

    def reserve(self) -> None:
        if self.rule.size < self.register.size:
            self.rule.reserve(self.register.size)
            self.census.reserve(self.register.size)

    def values(self, under_way: Sequence[StepCounts]) -> Values:
        """The result so far. `under_way` describes the open episodes that the rule has begun to learn from."""
        self.check_usable()
        self.reserve()
        return self.rule.describe(*self.census.counted(self.register.labels, under_way))

    def snapshot(self) -> dict[str, Any]:
        self.check_usable()
        self.reserve()
        parts = {"register": self.register.snapshot(), "rule": self.rule.snapshot(), "census": self.census.snapshot()}
        return {**parts, "steps": self.steps, "largest_reward": self.largest_reward}

    def resume(self, tree: dict[str, Any]) -> None:
        self.register.resume(tree["register"])
        self.reserve()
        self.rule.resume(tree["rule"])
        self.census.resume(tree["census"], self.register.size)
        self.steps, self.largest_reward = int(tree["steps"]), float(tree["largest_reward"])

    def _check_growth(self) -> None:
        discount = self.rule.discount
        horizon = self.steps if discount == 1 else min(self.steps, 1 / (1 - discount))
        reach = abs(self.rule.initial) + self.largest_reward * horizon
        if reach > 1e280:
            self._failure = DivergenceError(f"Rewards of {self.largest_reward:g} would overflow. Scale them down.")
        elif self.rule.peak > _RUNAWAY * reach:
            self._failure = DivergenceError(
                f"Method {self.method} diverged: its values grew far beyond what rewards of at most "
                f"{self.largest_reward:g} could add up to. Use {self.rule.remedy}, or tdc-plus, which has no "
                "step size."
            )
        self.check_usable()
