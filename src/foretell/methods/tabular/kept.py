"""Episodes that a rule keeps for later."""

from __future__ import annotations

from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from foretell.episodes.arrays import finite_numbers, flags, offsets_from_lengths, running_offsets
from foretell.episodes.episodes import Episodes
from foretell.episodes.labels import Labels
from foretell.methods.tabular.rows import EpisodeRows

_UNLABELLED = Labels.numbered(0)


class Kept:
    """Copies of episodes, whose states are given labels only when they are asked for."""

    def __init__(self) -> None:
        self._parts: list[Episodes] = []
        self.rows = 0

    def add(self, rows: EpisodeRows) -> None:
        if len(rows.starts):
            self._parts.append(rows.episodes(_UNLABELLED))
            self.rows += len(self._parts[-1].states)

    def logs(self, labels: Labels) -> list[Episodes]:
        """The episodes in order, as one log for each run of them whose ids have the same form."""
        runs = groupby(self._parts, lambda part: None if part.ids is None else part.ids.schema)
        self._parts = [_joined(list(parts), labels) for _, parts in runs]
        return list(self._parts)

    def snapshot(self) -> list[dict[str, Any]]:
        names = ("states", "rewards", "lengths", "finished", "weights", "ids")
        return [{name: getattr(log, name) for name in names} for log in self.logs(_UNLABELLED)]

    def resume(self, trees: list[dict[str, Any]], size: int) -> None:
        for tree in trees:
            states = np.array(tree["states"], np.int32)
            if states.min() < 0 or states.max() >= size:
                raise ValueError("its episodes do not fit its states")
            offsets = offsets_from_lengths(tree["lengths"], len(states))
            rewards = finite_numbers("rewards", tree["rewards"], len(states))
            finished = flags("finished", tree["finished"], len(offsets) - 1)
            weights = None if tree["weights"] is None else finite_numbers("weights", tree["weights"], len(finished))
            self._parts.append(Episodes(_UNLABELLED, states, rewards, offsets, finished, weights, tree["ids"]))
            self.rows += len(states)


def _joined(parts: list[Episodes], labels: Labels) -> Episodes:
    def gather(name: str) -> Any:
        return getattr(parts[0], name) if len(parts) == 1 else np.concatenate([getattr(part, name) for part in parts])

    weighted = any(part.weights is not None for part in parts)
    weights = np.concatenate([part.multiples for part in parts]) if weighted else None
    ids = None if parts[0].ids is None else pl.concat([part.id_frame for part in parts])
    offsets = running_offsets(gather("lengths"))
    return Episodes(labels, gather("states"), gather("rewards"), offsets, gather("finished"), weights, ids)
