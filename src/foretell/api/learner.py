"""`ft.learner`."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from foretell.api.estimate import Estimate
from foretell.episodes.log import Log
from foretell.episodes.origin import Origin
from foretell.errors import InputError
from foretell.methods.catalogue import checked_settings, method_named
from foretell.methods.method import Settings
from foretell.methods.ordered import rule_for
from foretell.methods.tabular.model import Model
from foretell.methods.tabular.online import Online
from foretell.storage.archive import Tree, write_archive


def learner(method: str = "tdc-plus", *, discount: float = 1.0, **options: Any) -> Learner:
    """A learner for any method of `ft.fit`, with that method's options. New states may appear at any time."""
    return Learner(method_named(method).name, checked_settings(method, discount, options, level=0.95))


class Learner(Online):
    """Values that follow a stream of steps or of logs. Make one with `ft.learner`."""

    def __init__(self, method: str, settings: Settings) -> None:
        super().__init__(Model(method, rule_for(method, settings)))
        self.method = method
        self.settings = settings
        self._origin: Origin | None = None

    def __repr__(self) -> str:
        return f"<Learner: {self.method}, {self._model.register.size:,} states>"

    def learn(self, log: Log) -> Learner:
        """Learn from each episode of a log in turn, as `step` would. Returns the learner."""
        if not isinstance(log, Log):
            raise InputError(f"learn takes episodes, not {type(log).__name__}. Make them with ft.read or ft.Episodes.")
        self._learn(log)
        self._origin = log.origin
        return self

    def estimate(self) -> Estimate:
        """The values as they now stand. Further learning leaves it as it is."""
        values, notes = self._values()
        latest = self._origin or Origin()
        # How the latest log was read lets `predict` read others like it.
        origin = replace(latest, sources=(), rows=self._model.steps + int(values.unfinished_episodes), notes=(*notes,))
        return Estimate(values, origin, self.method, self.settings)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the learner, open episodes included, whole or not at all. `ft.load` reads it back to learn on."""
        write_archive(path, "learner", self.snapshot())

    def snapshot(self) -> Tree:
        origin = None if self._origin is None else vars(self._origin)
        return {"method": self.method, "settings": vars(self.settings), "origin": origin, **self._snapshot()}

    @classmethod
    def restore(cls, tree: Tree) -> Learner:
        """The learner that `snapshot` described."""
        restored = learner(tree["method"], discount=tree["settings"]["discount"], **tree["settings"]["options"])
        restored._resume(tree)
        restored._origin = None if tree["origin"] is None else Origin(**tree["origin"])
        return restored

    def __reduce__(self) -> tuple[Any, ...]:
        return Learner.restore, (self.snapshot(),)
